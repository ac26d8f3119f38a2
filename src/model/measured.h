/* What a source measured. Anything else is absent, which is not the same as zero. */
#pragma once

#include "model/missing.h"
#include "shared/classes.h"

#include <stdbool.h>
#include <stdint.h>

struct query;

struct measured {
	unsigned int
		runtime; /* a mask of classes; any of them brings the split of each CPU's time */
	unsigned int latency; /* a mask of classes */
	unsigned int events;  /* a mask of classes */
	uint64_t events_min_ns;
	unsigned int states;	/* a mask: which events tasks have; 0 for only their waits */
	uint64_t sleeps_min_ns; /* for the events of tasks that are asleep or running */
	bool sleeps;		/* and the split of each task's wall time */
	bool steal;		/* of each CPU */
	bool stolen;		/* from each task */
	bool cgroups;
	bool users;
	bool ancestors;
	bool queuers;
	unsigned int missing; /* a mask of enum missing_input */
};

/* Adds the classes and keys of `from`. */
void measured_add(struct measured *into, const struct measured *from);

/* Drops what the query did not ask for. */
void measured_project(struct measured *measured, const struct query *query);

/* Resolves the 0 in a mask of the states that have trace events. */
static inline unsigned int event_states(unsigned int states)
{
	return states ?: STATE(WAITING);
}

bool measured_is_missing(const struct measured *measured, enum missing_input input);

/* Whether IRQ threads are listed among the IRQs, as they are when tasks have no rows. */
bool measured_shows_irq_threads(const struct measured *measured);

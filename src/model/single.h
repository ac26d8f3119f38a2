/* Single events: one run of some work, or one wait of a task. They travel in batches. */
#pragma once

#include "model/profile.h"

struct single {
	struct row row;	   /* only its keys, with the host */
	uint64_t start_ns; /* of the run; for a task, of the wait */
	uint64_t end_ns;
	uint64_t wall_ns; /* the wall clock at start_ns, in whole microseconds */
	uint64_t self_ns;
	uint64_t latency_ns;
	bool has_latency;
	bool self_absent;
	uint64_t lost; /* if not 0, it only marks the place where so many did not fit */

	struct row *culprits; /* the largest first, each with its part in in_worst_ns */
	size_t nr_culprits;
	struct frame *frames; /* leaf first */
	size_t depth;
};

struct singles {
	struct single *at; /* in order of their ends */
	size_t count;
	size_t capacity;
	struct names names;
};

/* Whether it is a run, and so has a runtime and a self time. */
bool single_is_run(const struct single *single);

bool single_has_self(const struct single *single);

/* Whether its runtime or its delay does. */
bool single_reaches(const struct single *single, uint64_t min_ns);
uint64_t single_end_wall_ns(const struct single *single);

/* Drops the frames of tracing and dispatch, which all chains begin with, and keeps `depth` more. */
void single_trim_chain(struct single *single, size_t depth);

/* Leaves one row for each culprit, and puts them in order. */
void single_sort_culprits(struct single *single);

/* Frees its two arrays. */
void single_release(struct single *single);

struct singles *singles_new(void);

/* Copies the strings, and takes over the arrays. `*singles` is allocated if it is NULL. */
void singles_add(struct singles **singles, const struct single *single);

/* Drops the events for which `keep` is false. Marks of loss stay. */
void singles_keep(struct singles *singles, bool (*keep)(const struct row *, const void *),
		  const void *context);
void singles_free(struct singles *singles);

/*
 * Tests a condition on sleeps. Most long sleeps are waits for work or a thread's own timers, and
 * only the others are stalls. docs/recordings.md has the rules.
 */
#pragma once

#include "cmd/triggers/incident.h"
#include "model/snapshot.h"

/* Starts zeroed. */
struct stalls {
	uint64_t start_ns;	 /* of the first window */
	struct open_sleep *open; /* a hash table: the sleeps that outlasted the previous window */
	struct habit *habits;	 /* a hash table: who has lately slept long, and in which call */
};

/* Call it for every window, in order. */
void stalls_find(struct stalls *stalls, const struct condition *condition,
		 const struct filter *filter, const struct snapshot *window,
		 const struct incident_sink *sink);

void stalls_release(struct stalls *stalls);

/*
 * Tests one condition on the windows of a live recording. It uses their maximums, which are exact
 * even if trace events were lost. Only runs have no maximum, and need their events.
 */
#pragma once

#include "cmd/triggers/incident.h"
#include "cmd/triggers/pressures.h"
#include "cmd/triggers/stalls.h"
#include "data/events/events.h"

/* Starts zeroed, except for the first three members. */
struct detector {
	const struct condition *condition;
	const struct filter *filter;
	struct incident_sink sink;

	struct open_run *runs; /* a hash table */
	struct stalls stalls;
	struct pressures pressures;
};

/* Logs the cause and returns a negative errno if the condition cannot be tested here. */
int detector_start(struct detector *detector);

/* Both must have passed the filter, and a window must be coalesced. */
void detector_add_events(struct detector *detector, const struct events *events);
void detector_add_window(struct detector *detector, const struct snapshot *window);

void detector_release(struct detector *detector);

/* Tests a condition on pressure: that of the cgroups that the filter picks, or else the machine's.
 */
#pragma once

#include "cmd/triggers/incident.h"
#include "model/snapshot.h"

struct pressures {
	const struct condition *condition;
	const struct filter *filter;
	const struct incident_sink *sink;
	struct gauge *gauges; /* a hash table */
	uint64_t listed_ns;   /* when the cgroups of --cgroup were last looked for */
};

/* Takes the first readings. Logs the cause and returns a negative errno if PSI is off. */
int pressures_start(struct pressures *pressures, const struct condition *condition,
		    const struct filter *filter, const struct incident_sink *sink);

/* Tests the time since the previous readings. The window names the cgroups of containers. */
void pressures_test(struct pressures *pressures, const struct snapshot *window);

void pressures_release(struct pressures *pressures);

/* An event that meets a condition, and how the code that finds one reports it. */
#pragma once

#include "cmd/triggers/condition.h"

struct incident {
	const struct condition *condition; /* NULL for USR2 */

	/* Only the keys of the task or handler. For pressure, the resource's name and the cgroup.
	 */
	struct row row;

	uint64_t start_ns; /* monotonic */
	uint64_t end_ns;
	uint64_t length_ns; /* of a run, only the time on a CPU */
	double percent;	    /* of pressure */
	bool is_open;	    /* it goes on after `end_ns` */
};

/* An open incident is reported again with each window. Its strings last only for the call. */
struct incident_sink {
	void (*take)(const struct incident *incident, void *context);
	void *context;
};

static inline void incident_report(const struct incident_sink *sink, struct incident incident)
{
	sink->take(&incident, sink->context);
}

#include "why/query.h"

#define LONG_RUN_NS (10 * NS_PER_MS)

void why_widen_query(struct query *query, bool of_files, bool has_target)
{
	static const struct filter none;

	query->follows_wakers = true;
	query->runtime = CLASSES_ALL;
	query->latency = query->events = CLASS_BIT(CLASS_TASK);
	query->states = STATE(RUNNING);
	query->events_min_ns = query->sleeps_min_ns = LONG_RUN_NS;
	query->sections = SECTION(BLAME) | SECTION(SLEEPS) | SECTION(PROFILE);
	query->blame_min_ns = DEFAULT_BLAME_MIN_NS;
	query->keys |= BY(CGROUP) | BY(ANCESTORS);
	query->sampling = (struct sampling){ .keys = BY(THREAD) | BY(CPU) | BY(CONTEXT),
					     .chains = true,
					     .states = has_target ? STATES_ALL : 0,
					     .wakers = has_target,
					     .keeps_events = true };
	if (!of_files)
		return;
	query->keys |= filter_task_dimensions(query->filter) & (BY_CGROUP_KEYS | BY(USER));
	query->filter = &none;
	query->sampling.keys = 0;
	query->optional = true;
}

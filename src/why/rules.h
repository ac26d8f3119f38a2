/* One rule for each kind: when its time is a finding, and what else that finding says. */
#pragma once

#include "why/threads.h"

/*
 * Adds a finding for each cause among these activities that is large enough. `busy_ns` is the time
 * of the tasks that is neither idle nor on a timer. Idle activities are ignored.
 */
void rules_apply(const struct analysis *analysis, const struct activities *list, uint64_t busy_ns,
		 struct why *why);

/* The finding of these activities, whatever their size. The list must not be empty. */
struct finding rules_describe(const struct analysis *analysis, const struct activities *list);

/* Whether a time would be a finding, if nothing else in the tasks were much larger. */
bool rules_is_notable(const struct analysis *analysis, uint64_t ns);

/* The CPU that was idle most, other than `busy_cpu`. `allowed` may be NULL. */
struct idle_cpu rules_find_idle_cpu(const struct analysis *analysis, const char *host,
				    const struct ids *allowed, int busy_cpu);

/* What a source or a file does not have at all. In contrast, a loss is data that it has in part. */
#pragma once

/* Inputs that a source could not see. There is still a result, with a note. */
enum missing_input {
	MISSING_SWITCHES,
	MISSING_WAKEUPS,
	MISSING_IRQS,
	MISSING_SOFTIRQS,
	MISSING_VECTORS,
	MISSING_QUEUEING,
	MISSING_OTHER_TASKS,
	MISSING_OTHER_CPUS,
	MISSING_CHAINS,
	MISSING_TIMES,
	MISSING_BUILD_IDS,
	MISSING_CGROUP_V2,
	MISSING_CALLS,
	MISSING_CALLERS,
	MISSING_INPUTS,
};

#define MISSING_BIT(input) (1U << (input))

/* For JSON, in the order of the enum. Ends in NULL. */
extern const char *const missing_input_keys[];

/* Data that a query needs and a stored window lacks. The first that applies is reported. */
enum missing_data {
	NO_TOTALS,
	NO_BLAME,
	NO_BLAME_AT_MIN,
	NO_SLEEPS,
	NO_PROFILE,
	NO_OFF_CPU_STACKS,
	NO_WALL_STACKS,
	NO_SOURCE_LINES,
	NO_SAMPLE_KEY,
	NO_EVENTS,
	NO_EVENTS_IN_STATE,
	NO_RUNTIMES,
	NO_LATENCIES,
	NO_CGROUPS,
	NO_USERS,
	NO_ANCESTORS,
	NO_SUCH_GROUPING,
	NO_SUCH_CPU,
	NO_QUEUERS,
	NO_CPU_FOR_TASKS,
	NO_TASKS_BY_CPU,
	MISSING_DATA_KINDS,
};

/* Without these, a window still gives an answer, with less detail. */
#define MISSING_BUT_ANSWERED MISSING_BIT(NO_TASKS_BY_CPU)

#define MISSING_IF(condition, what) ((condition) ? MISSING_BIT(what) : 0)

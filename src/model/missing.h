/* What a source could not see at all, and how to tell the user. A loss is what it saw too little
 * of. */
#pragma once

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
	MISSING_INPUTS,
};

#define MISSING_BIT(input) (1U << (input))

/* For JSON, in the order of the enum. Ends in NULL. */
extern const char *const missing_input_keys[];

struct snapshot;

/* NULL unless the snapshot has that lack, and holds something on which it bears. */
const char *missing_input_text(const struct snapshot *snapshot, enum missing_input input);

/* What a source could not see at all, and how to tell the user. A loss is what it saw too little
 * of. */
#pragma once

enum lack {
	LACK_SWITCHES,
	LACK_WAKEUPS,
	LACK_IRQS,
	LACK_SOFTIRQS,
	LACK_VECTORS,
	LACK_QUEUEING,
	LACK_OTHER_TASKS,
	LACK_OTHER_CPUS,
	LACK_CHAINS,
	LACK_TIMES,
	LACK_BUILD_IDS,
	LACK_CGROUP_V2,
	LACKS,
};

#define LACK_BIT(lack) (1U << (lack))

/* For JSON, in the order of the enum. Ends in NULL. */
extern const char *const lack_keys[];

struct snapshot;

/* NULL unless the snapshot has that lack, and holds something on which it bears. */
const char *lack_text(const struct snapshot *snapshot, enum lack lack);

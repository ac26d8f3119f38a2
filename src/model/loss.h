/* The ways in which a result can fall short of exact, and how to tell the user about each. */
#pragma once

enum loss {
	LOSS_TASK_TABLE,
	LOSS_TASK_HIST,
	LOSS_TASK_IDS,
	LOSS_FOLDED_ROWS,
	LOSS_FOLDED_SAMPLES,
	LOSS_WORK_TABLE,
	LOSS_QUEUE_TABLE,
	LOSS_CGROUP_TABLE,
	LOSS_EARLY_WORK,
	LOSS_SWITCH,
	LOSS_UNPAIRED,
	LOSS_RECURSION,
	LOSS_NEGATIVE,
	LOSS_HOTPLUG,
	LOSS_STACK_TABLE,
	LOSS_MISSED_SAMPLES,
	LOSS_THROTTLED,
	LOSS_MULTIPLEXED,
	LOSS_MAPPINGS,
	LOSS_DENIED,
	LOSS_FILES,
	LOSS_UNWIND_ROOM,
	LOSS_PAIR_TABLE,
	LOSS_UNSPLIT,
	LOSS_CROWDED,
	LOSS_COSTLY,
	LOSS_QUEUERS,
	LOSS_EVENTS,
	LOSS_LATE,
	LOSS_SELF_INDUCED,
	LOSS_RECORDS,
	LOSS_BAD_RECORDS,
	LOSS_UNSEEN,
	LOSS_KERNEL_SYMBOLS,
	LOSS_STACK_DUMPS,
	LOSS_BRANCHES,
	LOSS_HARDWARE_TRACE,
	LOSS_MORE_EVENTS,
	LOSS_OFF_CPU,
	LOSS_UNWRITTEN,
	LOSS_UNWRITTEN_EVENTS,
	LOSS_CUT_ROWS,
	LOSS_CUT_FILES,
	LOSS_UNEVEN,
	LOSS_OVERLAP,
	LOSS_OTHER,
	LOSSES,
};

/* The kinds of data that a loss can be of. */
enum affected {
	AFFECTS_TIMES = 1 << 0,
	AFFECTS_PROFILE = 1 << 1,
	AFFECTS_BLAME = 1 << 2,
	AFFECTS_EVENTS = 1 << 3,
	AFFECTS_QUEUERS = 1 << 4,
	AFFECTS_ALL = (1 << 5) - 1,
};

struct loss_kind {
	const char *key;      /* in JSON */
	const char *noun;     /* what is counted, in the singular */
	const char *effect;   /* the cause, what it does to the result, and any remedy */
	unsigned int affects; /* enum harm bits */
};

const struct loss_kind *loss_kind(enum loss loss);

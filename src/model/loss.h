/* The ways in which a result can fall short of exact, and how to tell the user about each. */
#pragma once

enum loss {
	LOSS_TASK_TABLE,
	LOSS_TASK_HIST,
	LOSS_TASK_IDS,
	LOSS_WORK_TABLE,
	LOSS_QUEUE_TABLE,
	LOSS_EARLY_WORK,
	LOSS_SWITCH,
	LOSS_UNPAIRED,
	LOSS_RECURSION,
	LOSS_NEGATIVE,
	LOSS_STACK_TABLE,
	LOSS_MISSED_SAMPLES,
	LOSS_THROTTLED,
	LOSS_MULTIPLEXED,
	LOSS_MAPPINGS,
	LOSS_FILES,
	LOSS_PAIR_TABLE,
	LOSS_UNSPLIT,
	LOSS_CROWDED,
	LOSS_COSTLY,
	LOSSES,
};

struct loss_kind {
	const char *key;    /* in JSON */
	const char *noun;   /* what is counted, in the singular */
	const char *effect; /* the cause, what it does to the result, and any remedy */
};

const struct loss_kind *loss_kind(enum loss loss);

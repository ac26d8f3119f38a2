/* The table of dimensions. It drives --by, a profile's -s, filters and the screen. */
#pragma once

#include "model/frame.h"
#include "model/task.h"
#include "shared/dimensions.h"

#include <stddef.h>

#define BY_QUEUE_KEYS (BY(QUEUE) | BY(QUEUER))
#define BY_CGROUP_KEYS (BY(CGROUP) | BY(CONTAINER) | BY(POD) | BY(UNIT))
#define BY_TASK_KEYS (BY(THREAD) | BY(PROCESS) | BY(COMM) | BY_CGROUP_KEYS | BY(USER))

/* These only describe a process. Nothing is grouped by them, and they are kept on request. */
#define BY_PROCESS_DETAILS (BY(CMDLINE) | BY(ANCESTORS))

/* The places where users meet dimensions. Each offers some of them, in an order of its own. */
enum dimension_use {
	USE_BY,		/* --by, and `by` in JSON */
	USE_SORT,	/* -s in a profile, with perf's words */
	USE_FILTER,	/* `filter` in JSON */
	USE_SAMPLE_KEY, /* a profile's `keys` in JSON: what its stacks were kept apart by */
	DIMENSION_USES,
};

/* What a dimension is read from: a row, or one frame of a stack. */
struct keys {
	const char *name;
	const char *host;
	const char *context;
	int cpu;
	const struct task *task;
	const struct frame *frame;
	unsigned int state;
};

/* Two entries belong to one group if all three members are equal. */
struct dimension_value {
	const char *text;
	int id;
	uint64_t start_ns;
};

struct dimension_info {
	struct {
		unsigned int position; /* in the list of that use, from 1 */
		const char *word;
	} uses[DIMENSION_USES];
	const char *title;	  /* of its column in a profile */
	const char *filter_label; /* in the line that says how a report was filtered */
	unsigned int sample_keys; /* that a source must keep for stacks to have this dimension */
	struct dimension_value (*value)(const struct keys *keys); /* NULL if only work has it */
};

extern const struct dimension_info dimensions[DIMENSIONS];

struct dimension_list {
	enum dimension at[DIMENSIONS];
	const char *words[DIMENSIONS + 1]; /* ends in NULL */
	size_t count;
};

struct dimension_list dimension_list(enum dimension_use use);

/* In any letter case. Returns DIMENSIONS if the use has no such word. */
enum dimension dimension_named(enum dimension_use use, const char *word);

/* The keys that a source must keep for stacks to have all these dimensions. */
unsigned int dimension_sample_keys(unsigned int set);

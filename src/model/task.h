/* A task and its cgroup, as rows, stacks and trace events name them. */
#pragma once

#include "shared/task_id.h"
#include "util/names.h"

#include <stdbool.h>
#include <stdint.h>

/* The value of an id that does not apply, or that grouping removed. */
#define NO_ID (-1)

struct cgroup {
	const char *path; /* from the root; NULL if it was not recorded */
};

/* It has no padding, so once its strings are pooled it can be hashed and compared as bytes. */
struct task {
	struct task_id id;
	bool kernel_thread; /* not a key */
	uint8_t unused[3];
	struct cgroup cgroup;
	const char *process; /* the comm of the thread group's leader, or NULL; not a key */
};

#define NO_TASK_ID ((struct task_id){ .tid = NO_ID, .pid = NO_ID })

/* A task outside our PID namespace has no pid, but its start time still identifies it. */
static inline bool task_has_id(const struct task *task)
{
	return task->id.start_ns || task->id.pid != NO_ID;
}

/* Orders tasks by their ids, and then by cgroup. */
int task_compare(const struct task *a, const struct task *b);

/*
 * Compares two threads of one process by how well they name it; the better one is greater. The
 * latest exec wins, and after that the thread group's leader.
 */
int task_compare_as_namer(const struct task_id *a, const struct task_id *b);

/* Clears the keys that are not among these dimensions. A thread keeps the id of its process. */
void task_keep_keys(struct task *task, unsigned int dimensions);

/* Points the task at copies of its strings. */
void task_pool_strings(struct task *task, struct names *names);

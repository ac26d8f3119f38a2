/* A task and its cgroup, as rows, stacks and trace events name them. */
#pragma once

#include "shared/task_id.h"
#include "util/names.h"

#include <stdbool.h>
#include <stdint.h>

/* The value of an id that does not apply, or that grouping removed. */
#define NO_ID (-1)

/* In a group of tasks that are in no container, pod or unit. */
#define NO_NAME "[none]"

/* The names follow from the path, so they are keys only once grouping has removed that. */
struct cgroup {
	const char *path; /* from the root; NULL if it was not recorded */
	const char *container;
	const char *pod;
	const char *namespace;
	const char *unit;
};

/* It has no padding, so once its strings are pooled it can be hashed and compared as bytes. */
struct task {
	struct task_id id;
	uint32_t uid; /* valid if there is a `user` */
	const char *user;
	struct cgroup cgroup;

	/* The rest are not keys. */
	const char *process; /* the comm of the thread group's leader, or NULL */
	const char *cmdline;
	const char *ancestors; /* see ancestors.h */
	uint32_t ppid;	       /* 0 if unknown */
	bool kernel_thread;
	bool chosen; /* it passed the filter's test of processes, which it may no longer show */
	uint8_t unused[2];
};

#define NO_TASK_ID ((struct task_id){ .tid = NO_ID, .pid = NO_ID })

/* A task outside our PID namespace has no pid, but its start time still identifies it. */
static inline bool task_has_id(const struct task *task)
{
	return task->id.start_ns || task->id.pid != NO_ID;
}

/* Orders tasks by the keys that they have besides their ids: user and cgroup. */
int task_compare_memberships(const struct task *a, const struct task *b);

/* Orders tasks by their ids, and then as above. */
int task_compare(const struct task *a, const struct task *b);

/*
 * Compares two threads of one process by how well they name it; the better one is greater. The
 * latest exec wins, and after that the thread group's leader.
 */
int task_compare_as_namer(const struct task_id *a, const struct task_id *b);

/*
 * Clears what is not among these dimensions. A thread keeps the id of its process, and either keeps
 * its parent and its container.
 */
void task_keep_keys(struct task *task, unsigned int dimensions);

/* Clears the ids, and all else that describes one process. */
void task_forget_ids(struct task *task);

/* Takes what is not a key from a later part of the same task or group, if that part knows it. */
void task_update(struct task *into, const struct task *from);

/* Sets what the path alone gives of these keys: the unit, and the short id of a nameless container.
 */
void cgroup_derive_names(struct cgroup *cgroup, unsigned int keys, struct names *names);

/* "NAMESPACE/POD/CONTAINER", or as much of that as it has. NULL if it has none. To be freed. */
char *cgroup_container_text(const struct cgroup *cgroup);

/* Changes a task that is in a table, and keeps any new string in that table's `names`. */
typedef void task_updater(struct task *task, struct names *names, void *context);

/* Points the task at copies of its strings. */
void task_pool_strings(struct task *task, struct names *names);

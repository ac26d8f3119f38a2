/* The classes, CPUs, names and tasks that a command is restricted to. */
#pragma once

#include "model/row.h"
#include "util/ids.h"

struct snapshot;

#define MAX_PROCESS_NAMES 8
#define MAX_COMM_LENGTH 15

/* An empty member restricts nothing. Those after `name` apply to tasks only. */
struct filter {
	unsigned int classes;
	struct ids cpus;
	const char *name; /* or a glob; letter case is ignored */
	struct ids pids;
	struct ids tids; /* a task may be in any of pids, tids and processes */
	char *processes[MAX_PROCESS_NAMES + 1]; /* see process_name_matches(); ends in NULL */
	const char *command;   /* in place of those three: the command that is being run */
	bool inherit;	       /* the processes that they fork from now on count too */
	bool tree;	       /* and so do the descendants that they had before */
	const char *user;      /* a name, or a number */
	int64_t uid;	       /* with `user`; negative to compare the name */
	const char *container; /* a name, a glob, or the start of an id */
	const char *pod;       /* the same without ids, after an optional namespace and a slash */
	char *cgroup; /* a path from the root, like "/system.slice"; includes descendants */
	bool cgroup_may_be_short; /* or it is a slash and a short name; see cgroup_name.h */
};

/* Whether it picks tasks by their ids, their process's name or their descent. */
bool filter_picks_processes(const struct filter *filter);

static inline bool filter_picks_containers(const struct filter *filter)
{
	return filter->container || filter->pod;
}

/* Which of the keys of tasks it tests. */
unsigned int filter_task_dimensions(const struct filter *filter);

static inline bool filter_picks_tasks(const struct filter *filter)
{
	return filter_task_dimensions(filter);
}

/* Whether it tests one of those, or the name. The filter may be NULL. */
bool filter_narrows_tasks(const struct filter *filter);

bool filter_allows_name(const struct filter *filter, const char *name);
bool filter_allows_container(const struct filter *filter, const struct cgroup *cgroup);
bool filter_allows_cgroup(const struct filter *filter, const struct cgroup *cgroup);
bool filter_allows_task(const struct filter *filter, const struct task *task);

/* Whether the task is left out only for want of --tree. */
bool filter_leaves_out_descendant(const struct filter *filter, const struct task *task);

/* Whether --tree leaves the task out although some of its ancestors are not known. */
bool filter_may_miss_descendant(const struct filter *filter, const struct task *task);

/*
 * A pattern that ends in * is a prefix. Any other is a whole name, or the part of a title before
 * its colon. Only as much of it counts as the kernel keeps of a name.
 */
bool process_name_matches(const char *pattern, const char *name);

/* Whether a row passes every test but that of the name. */
bool filter_allows_keys(const struct filter *filter, const struct row *row);

/* These three are row predicates, whose context is the filter. The first applies every test. */
bool filter_allows_row(const struct row *row, const void *filter);

/* Applies every test but that of the name, and only to tasks. */
bool filter_allows_task_keys(const struct row *row, const void *filter);

/* Like the first, but keeps a live task, which may yet be renamed to a matching name. */
bool filter_may_allow_row(const struct row *row, const void *filter);

/* Adds the filter to the snapshot's `filtered`. */
void filter_describe(const struct filter *filter, struct snapshot *snapshot);

/* The same for one dimension. NULL or empty text adds nothing. */
void filter_describe_key(struct snapshot *snapshot, enum dimension key, const char *text);

void filter_release(struct filter *filter);

/* The classes, CPUs, names and tasks that a command is restricted to. */
#pragma once

#include "model/row.h"
#include "util/ids.h"

struct snapshot;

/* An empty member restricts nothing. The ids and the cgroup apply to tasks only. */
struct filter {
	unsigned int classes;
	struct ids cpus;
	const char *name; /* or a glob; letter case is ignored */
	struct ids pids;
	struct ids tids; /* with pids, a task may be in either */
	char *cgroup;	 /* a path from the root, like "/system.slice"; includes descendants */
	bool cgroup_may_be_short; /* or it is a slash and a short name; see cgroup_name.h */
};

/* Which of thread, process and cgroup it tests. */
unsigned int filter_task_dimensions(const struct filter *filter);

static inline bool filter_picks_tasks(const struct filter *filter)
{
	return filter_task_dimensions(filter);
}

/* Whether it tests one of those, or the name. The filter may be NULL. */
bool filter_narrows_tasks(const struct filter *filter);

bool filter_allows_name(const struct filter *filter, const char *name);
bool filter_allows_task(const struct filter *filter, const struct task *task);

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

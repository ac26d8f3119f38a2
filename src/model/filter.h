/* Narrows a snapshot to the classes, CPUs, names and tasks that were asked for. */
#pragma once

#include "model/events.h"
#include "model/snapshot.h"
#include "util/ids.h"

/* An empty member restricts nothing. The ids and the cgroup apply to tasks only. */
struct filter {
	unsigned int classes;
	struct ids cpus;
	const char *name; /* or a glob; letter case is ignored */
	struct ids pids;
	struct ids tids; /* with pids, a task may be in either */
	char *cgroup;	 /* a path from the root, like "/system.slice"; takes in descendants */
	bool cgroup_may_be_short; /* or it is a name of cgroup_name.h, after a slash */
};

bool filter_picks_tasks(const struct filter *filter);

/* By those keys or by name. The filter may be NULL. */
bool filter_narrows_tasks(const struct filter *filter);
bool filter_allows_name(const struct filter *filter, const char *name);

/* Whether a row passes everything but the name. */
bool filter_allows_keys(const struct filter *filter, const struct row *row);

/* The same for a stack, which must have the keys. A live source picks those in the kernel. */
bool filter_allows_stack_keys(const struct filter *filter, const struct stack *stack);
bool filter_allows_stack_name(const struct filter *filter, const struct stack *stack);

/* Also notes the filter in the snapshot. */
void filter_apply(const struct filter *filter, struct snapshot *snapshot);

/*
 * Before rows and stacks are folded: drops the tasks and stacks that filter_apply() would, so that
 * they push out none that were chosen. A task that lives may yet take the name, so those stay
 * unless `all` is set. The filter may be NULL.
 */
void filter_early(const struct filter *filter, struct snapshot *snapshot, bool all);
void filter_profile(const struct filter *filter, struct profile **profile);

void filter_events(const struct filter *filter, struct events *events);
void filter_release(struct filter *filter);

#include "model/filter.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

bool filter_picks_tasks(const struct filter *filter)
{
	return filter->pids.count || filter->tids.count || filter->cgroup;
}

/* The plain comparison is for names that hold brackets or stars themselves. */
bool filter_allows_name(const struct filter *filter, const char *name)
{
	return !filter->name || (name && (strcasecmp(filter->name, name) == 0 ||
					  fnmatch(filter->name, name, FNM_CASEFOLD) == 0));
}

static bool is_within(const char *path, const char *ancestor)
{
	size_t length = strcmp(ancestor, "/") == 0 ? 0 : strlen(ancestor);

	return path && strncmp(path, ancestor, length) == 0 &&
	       (!path[length] || path[length] == '/');
}

static bool allows_task(const struct filter *filter, const struct row *row)
{
	if (filter->cgroup && !is_within(row->cgroup, filter->cgroup))
		return false;
	return (!filter->pids.count && !filter->tids.count) || ids_have(&filter->pids, row->pid) ||
	       ids_have(&filter->tids, row->tid);
}

bool filter_allows_keys(const struct filter *filter, const struct row *row)
{
	if (filter->classes && !(filter->classes & CLASS_BIT(row->class)))
		return false;
	if (row->cpu != ROW_ABSENT && !ids_allow(&filter->cpus, row->cpu))
		return false;
	return row->class != CLASS_TASK || allows_task(filter, row);
}

static bool allows_row(const struct row *row, const void *filter)
{
	return filter_allows_keys(filter, row) && filter_allows_name(filter, row->name);
}

/* What overflowed may be of any task. */
static bool allows_victim(const struct row *row, const void *filter)
{
	return row->overflow || allows_row(row, filter);
}

/* The source has picked the tasks, the CPUs and the classes, whose keys a stack may not keep. */
bool filter_allows_stack(const struct filter *filter, const struct stack *stack)
{
	return filter_allows_name(filter, stack_owner(stack)) ||
	       filter_allows_name(filter, stack->context);
}

/* What overflowed may be of any name. */
static bool allows_stack(const struct stack *stack, const void *filter)
{
	return filter_allows_stack(filter, stack) || strcmp(stack->comm, ROW_OVERFLOW) == 0;
}

static void filter_profile(const struct filter *filter, struct snapshot *snapshot)
{
	struct profile *all = snapshot->profile;

	snapshot->profile = profile_like(all);
	profile_merge(snapshot->profile, all, allows_stack, filter);
	profile_free(all);
}

void filter_apply(const struct filter *filter, struct snapshot *snapshot)
{
	size_t kept = 0;

	if (snapshot->profile && filter->name)
		filter_profile(filter, snapshot);
	for (size_t i = 0; i < snapshot->nr_cpus; i++) {
		if (ids_allow(&filter->cpus, snapshot->cpus[i].cpu))
			snapshot->cpus[kept++] = snapshot->cpus[i];
	}
	snapshot->nr_cpus = kept;
	snapshot_keep_rows(snapshot, allows_row, filter);
	if (snapshot->blame)
		blame_keep(snapshot->blame, allows_victim, filter);
}

void filter_release(struct filter *filter)
{
	ids_free(&filter->cpus);
	ids_free(&filter->pids);
	ids_free(&filter->tids);
	free(filter->cgroup);
}

#include "model/filter.h"

#include "model/snapshot.h"
#include "util/cgroup_name.h"
#include "util/mem.h"
#include "util/text.h"

#include <fnmatch.h>
#include <string.h>

unsigned int filter_task_dimensions(const struct filter *filter)
{
	return (filter->tids.count ? BY(THREAD) : 0) | (filter->pids.count ? BY(PROCESS) : 0) |
	       (filter->cgroup ? BY(CGROUP) : 0);
}

bool filter_narrows_tasks(const struct filter *filter)
{
	return filter && (filter->name || filter_picks_tasks(filter));
}

/* The plain comparison is for names that contain glob characters, like [overflow]. */
bool filter_allows_name(const struct filter *filter, const char *name)
{
	return !filter->name || (name && (strcasecmp(filter->name, name) == 0 ||
					  fnmatch(filter->name, name, FNM_CASEFOLD) == 0));
}

static bool is_within(const char *path, const char *ancestor)
{
	size_t length = strcmp(ancestor, "/") == 0 ? 0 : strlen(ancestor);

	return strncmp(path, ancestor, length) == 0 && (!path[length] || path[length] == '/');
}

static bool is_within_named(const char *path, const char *name)
{
	autofree char *part = mem_strdup(path);

	for (char *slash; (slash = strrchr(part, '/')); *slash = '\0') {
		if (cgroup_matches_name(part, name))
			return true;
	}
	return false;
}

static bool allows_cgroup(const struct filter *filter, const char *path)
{
	if (!filter->cgroup)
		return true;
	return path && (is_within(path, filter->cgroup) ||
			(filter->cgroup_may_be_short && is_within_named(path, filter->cgroup)));
}

static bool allows_ids(const struct filter *filter, const struct task *task)
{
	return (!filter->pids.count && !filter->tids.count) ||
	       ids_have(&filter->pids, task->id.pid) || ids_have(&filter->tids, task->id.tid);
}

bool filter_allows_task(const struct filter *filter, const struct task *task)
{
	return allows_cgroup(filter, task->cgroup.path) && allows_ids(filter, task);
}

bool filter_allows_keys(const struct filter *filter, const struct row *row)
{
	if (filter->classes && row->class && !(filter->classes & CLASS_BIT(row->class)))
		return false;
	if (row->cpu != NO_ID && !ids_allow(&filter->cpus, row->cpu))
		return false;
	if (row->class != CLASS_TASK || row->overflow)
		return true;
	return allows_cgroup(filter, row->task.cgroup.path) &&
	       (row->had_chosen_id || allows_ids(filter, &row->task));
}

/* An overflow row may hold any task, with any name. */
bool filter_allows_row(const struct row *row, const void *filter)
{
	return filter_allows_keys(filter, row) &&
	       (row->overflow || filter_allows_name(filter, row->name));
}

bool filter_allows_task_keys(const struct row *row, const void *filter)
{
	return row->class != CLASS_TASK || filter_allows_keys(filter, row);
}

bool filter_may_allow_row(const struct row *row, const void *filter)
{
	return row->exited ? filter_allows_row(row, filter) : filter_allows_keys(filter, row);
}

/* A filter that was stored with the snapshot still applies, so both are named. */
void filter_describe_key(struct snapshot *snapshot, enum dimension key, const char *text)
{
	const char *before = snapshot->filtered[key];
	autofree char *both = before && text ? mem_format("%s, then %s", before, text) : NULL;

	if (text && *text && text_compare(before, text) != 0)
		snapshot->filtered[key] = names_add(&snapshot->names, both ?: text);
}

static void describe_ids(struct snapshot *snapshot, enum dimension key, const struct ids *ids)
{
	autofree char *text = ids_text(ids);

	filter_describe_key(snapshot, key, text);
}

void filter_describe(const struct filter *filter, struct snapshot *snapshot)
{
	describe_ids(snapshot, DIM_CPU, &filter->cpus);
	filter_describe_key(snapshot, DIM_NAME, filter->name);
	describe_ids(snapshot, DIM_PROCESS, &filter->pids);
	describe_ids(snapshot, DIM_THREAD, &filter->tids);
	filter_describe_key(snapshot, DIM_CGROUP, filter->cgroup);
}

void filter_release(struct filter *filter)
{
	ids_free(&filter->cpus);
	ids_free(&filter->pids);
	ids_free(&filter->tids);
	free(filter->cgroup);
}

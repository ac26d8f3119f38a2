#include "model/filter.h"

#include "model/ancestors.h"
#include "model/snapshot.h"
#include "util/cgroup_name.h"
#include "util/mem.h"
#include "util/text.h"

#include <fnmatch.h>
#include <string.h>

bool filter_picks_processes(const struct filter *filter)
{
	return filter_task_dimensions(filter) & (BY(THREAD) | BY(PROCESS));
}

unsigned int filter_task_dimensions(const struct filter *filter)
{
	bool processes = filter->pids.count || *filter->processes || filter->command;

	return (filter->tids.count ? BY(THREAD) : 0) | (processes ? BY(PROCESS) : 0) |
	       (filter->cgroup ? BY(CGROUP) : 0) | (filter->container ? BY(CONTAINER) : 0) |
	       (filter->pod ? BY(POD) : 0) | (filter->user ? BY(USER) : 0);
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

static bool allows_path(const struct filter *filter, const char *path)
{
	if (!filter->cgroup)
		return true;
	return path && (is_within(path, filter->cgroup) ||
			(filter->cgroup_may_be_short && is_within_named(path, filter->cgroup)));
}

static bool is_container(const char *wanted, const struct cgroup *cgroup)
{
	autofree char *whole = strchr(wanted, '/') ? cgroup_container_text(cgroup) : NULL;
	bool is_id =
		strlen(wanted) >= SHORT_ID_DIGITS && !wanted[strspn(wanted, "0123456789abcdef")];

	return (cgroup->container && fnmatch(wanted, whole ?: cgroup->container, 0) == 0) ||
	       (is_id && cgroup->path && is_within_named(cgroup->path, wanted));
}

static bool is_pod(const char *wanted, const struct cgroup *cgroup)
{
	autofree char *whole = cgroup->pod && strchr(wanted, '/')
				       ? mem_format("%s/%s", cgroup->namespace ?: "", cgroup->pod)
				       : NULL;

	return cgroup->pod && fnmatch(wanted, whole ?: cgroup->pod, 0) == 0;
}

bool filter_allows_container(const struct filter *filter, const struct cgroup *cgroup)
{
	return (!filter->container || is_container(filter->container, cgroup)) &&
	       (!filter->pod || is_pod(filter->pod, cgroup));
}

bool filter_allows_cgroup(const struct filter *filter, const struct cgroup *cgroup)
{
	return allows_path(filter, cgroup->path) && filter_allows_container(filter, cgroup);
}

static bool allows_user(const struct filter *filter, const struct task *task)
{
	if (!filter->user || !task->user)
		return !filter->user;
	return filter->uid < 0 ? strcmp(filter->user, task->user) == 0 : filter->uid == task->uid;
}

bool process_name_matches(const char *pattern, const char *name)
{
	size_t whole = strcspn(pattern, "*"), length = MIN(whole, (size_t)MAX_COMM_LENGTH);

	return strncmp(pattern, name, length) == 0 &&
	       (pattern[whole] || !name[length] || name[length] == ':');
}

static bool is_listed_process(int pid, const char *name, const void *context)
{
	const struct filter *filter = context;

	for (char *const *pattern = filter->processes; name && *pattern; pattern++) {
		if (process_name_matches(*pattern, name))
			return true;
	}
	return ids_have(&filter->pids, pid);
}

static bool allows_process(const struct filter *filter, const struct task *task)
{
	return task->chosen || !filter_picks_processes(filter) ||
	       ids_have(&filter->tids, task->id.tid) ||
	       is_listed_process(task->id.pid, task->process, filter) ||
	       (filter->tree && ancestors_any(task->ancestors, is_listed_process, filter));
}

bool filter_leaves_out_descendant(const struct filter *filter, const struct task *task)
{
	return !allows_process(filter, task) &&
	       ancestors_any(task->ancestors, is_listed_process, filter);
}

bool filter_may_miss_descendant(const struct filter *filter, const struct task *task)
{
	return filter->tree && ancestors_are_cut(task->ancestors) && !allows_process(filter, task);
}

bool filter_allows_task(const struct filter *filter, const struct task *task)
{
	return allows_process(filter, task) && allows_user(filter, task) &&
	       filter_allows_cgroup(filter, &task->cgroup);
}

bool filter_allows_keys(const struct filter *filter, const struct row *row)
{
	if (filter->classes && row->class && !(filter->classes & CLASS_BIT(row->class)))
		return false;
	if (row->cpu != NO_ID && !ids_allow(&filter->cpus, row->cpu))
		return false;
	return row->class != CLASS_TASK || row->overflow || filter_allows_task(filter, &row->task);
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

static void describe_processes(struct snapshot *snapshot, const struct filter *filter)
{
	autofree char *pids = ids_text(&filter->pids), *text = NULL;
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	fputs(filter->command ?: pids, out);
	for (char *const *name = filter->processes; *name; name++)
		fprintf(out, "%s%s", *pids || name > filter->processes ? "," : "", *name);
	fputs(filter->tree ? " and its descendants" : "", out);
	text = text_end(&builder);
	filter_describe_key(snapshot, DIM_PROCESS, text);
}

void filter_describe(const struct filter *filter, struct snapshot *snapshot)
{
	describe_ids(snapshot, DIM_CPU, &filter->cpus);
	filter_describe_key(snapshot, DIM_NAME, filter->name);
	describe_processes(snapshot, filter);
	describe_ids(snapshot, DIM_THREAD, &filter->tids);
	filter_describe_key(snapshot, DIM_CGROUP, filter->cgroup);
	filter_describe_key(snapshot, DIM_CONTAINER, filter->container);
	filter_describe_key(snapshot, DIM_POD, filter->pod);
	filter_describe_key(snapshot, DIM_USER, filter->user);
}

void filter_release(struct filter *filter)
{
	ids_free(&filter->cpus);
	ids_free(&filter->pids);
	ids_free(&filter->tids);
	for (char **name = filter->processes; *name; name++)
		free(*name);
	free(filter->cgroup);
}

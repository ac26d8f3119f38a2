#include "model/filter.h"

#include "util/cgroup_name.h"
#include "util/mem.h"
#include "util/text.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

bool filter_picks_tasks(const struct filter *filter)
{
	return filter->pids.count || filter->tids.count || filter->cgroup;
}

bool filter_narrows_tasks(const struct filter *filter)
{
	return filter && (filter->name || filter_picks_tasks(filter));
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

	return strncmp(path, ancestor, length) == 0 && (!path[length] || path[length] == '/');
}

static bool is_within_named(const char *path, const char *name)
{
	autofree char *part = mem_strdup(path);

	for (char *slash; (slash = strrchr(part, '/')); *slash = '\0') {
		if (cgroup_answers_to(part, name))
			return true;
	}
	return false;
}

static bool allows_cgroup(const struct filter *filter, const char *path)
{
	return path && (is_within(path, filter->cgroup) ||
			(filter->cgroup_may_be_short && is_within_named(path, filter->cgroup)));
}

static bool allows_task(const struct filter *filter, const struct row *row)
{
	if (filter->cgroup && !allows_cgroup(filter, row->task.cgroup.path))
		return false;
	return (!filter->pids.count && !filter->tids.count) || row->had_chosen_id ||
	       ids_have(&filter->pids, row->task.id.pid) ||
	       ids_have(&filter->tids, row->task.id.tid);
}

bool filter_allows_keys(const struct filter *filter, const struct row *row)
{
	if (filter->classes && row->class && !(filter->classes & CLASS_BIT(row->class)))
		return false;
	if (row->cpu != NO_ID && !ids_allow(&filter->cpus, row->cpu))
		return false;
	return row->class != CLASS_TASK || row->overflow || allows_task(filter, row);
}

/* What overflowed may be of any task, and have any name. */
static bool allows_row(const struct row *row, const void *filter)
{
	return filter_allows_keys(filter, row) &&
	       (row->overflow || filter_allows_name(filter, row->name));
}

static bool is_overflow(const struct stack *stack)
{
	return strcmp(stack->comm, ROW_OVERFLOW) == 0;
}

bool filter_allows_stack_keys(const struct filter *filter, const struct stack *stack)
{
	struct row task = { .task = stack->task };
	bool any_class = !filter->classes || filter->classes == CLASSES_ALL;

	return is_overflow(stack) ||
	       ((any_class || (filter->classes & CLASS_BIT(stack->class))) &&
		ids_allow(&filter->cpus, stack->cpu) && allows_task(filter, &task));
}

bool filter_allows_stack_name(const struct filter *filter, const struct stack *stack)
{
	return filter_allows_name(filter, stack_owner(stack)) ||
	       filter_allows_name(filter, stack->context);
}

static bool allows_stack(struct stack *stack, const void *filter)
{
	return filter_allows_stack_name(filter, stack) || is_overflow(stack);
}

/* One that was stored with the snapshot still holds. */
static void note(struct snapshot *snapshot, enum dimension key, const char *text)
{
	const char *before = snapshot->filtered[key];
	autofree char *both = before && text ? mem_format("%s, then %s", before, text) : NULL;

	if (text && *text && text_compare(before, text) != 0)
		snapshot->filtered[key] = names_add(&snapshot->names, both ?: text);
}

static void note_ids(struct snapshot *snapshot, enum dimension key, const struct ids *ids)
{
	autofree char *text = ids_text(ids);

	note(snapshot, key, text);
}

static void note_filter(const struct filter *filter, struct snapshot *snapshot)
{
	char contexts[64] = "";

	note_ids(snapshot, DIM_CPU, &filter->cpus);
	note(snapshot, DIM_NAME, filter->name);
	note_ids(snapshot, DIM_PROCESS, &filter->pids);
	note_ids(snapshot, DIM_THREAD, &filter->tids);
	note(snapshot, DIM_CGROUP, filter->cgroup);
	for (enum row_class class = CLASS_IRQ; class <= CLASS_TASK; class ++) {
		if (filter->classes & CLASS_BIT(class))
			snprintf(strchr(contexts, '\0'), sizeof(",workqueue"), "%s%s",
				 *contexts ? "," : "", class_word(class));
	}
	if (snapshot->profile && filter->classes != CLASSES_ALL)
		note(snapshot, DIM_CONTEXT, contexts);
}

/* So that a headline can still say what all work took. Grouped rows go to the first CPU. */
static void keep_filtered_time(const struct filter *filter, struct snapshot *snapshot)
{
	for (size_t i = 0; snapshot->nr_cpus && i < snapshot->nr_rows; i++) {
		const struct row *row = &snapshot->rows[i];
		struct cpu_time *cpu = snapshot->cpus;

		if (row->class == CLASS_TASK || !filter_allows_keys(filter, row) ||
		    allows_row(row, filter))
			continue;
		for (size_t at = 0; at < snapshot->nr_cpus; at++) {
			if (snapshot->cpus[at].cpu == row->cpu &&
			    snapshot->cpus[at].host == row->host)
				cpu = &snapshot->cpus[at];
		}
		cpu->filtered_work_ns += row->cpu_ns;
	}
}

void filter_profile(const struct filter *filter, struct profile **profile)
{
	if (*profile && filter->name)
		profile_adapt(profile, allows_stack, filter);
}

static bool is_work_or_allowed(const struct row *row, const void *filter)
{
	return row->class != CLASS_TASK || allows_row(row, filter);
}

static bool may_be_allowed(const struct row *row, const void *filter)
{
	return is_work_or_allowed(row, filter) || (!row->exited && filter_allows_keys(filter, row));
}

void filter_early(const struct filter *filter, struct snapshot *snapshot, bool all)
{
	if (!filter_narrows_tasks(filter))
		return;
	snapshot_coalesce(snapshot);
	snapshot_keep_rows(snapshot, all ? is_work_or_allowed : may_be_allowed, filter);
	for (size_t i = 0; (filter->pids.count || filter->tids.count) && i < snapshot->nr_rows; i++)
		snapshot->rows[i].had_chosen_id = true;
	if (snapshot->blame)
		blame_keep(snapshot->blame, all ? is_work_or_allowed : may_be_allowed, filter);
	for (size_t i = 0; (filter->pids.count || filter->tids.count) && snapshot->blame &&
			   i < snapshot->blame->nr_victims;
	     i++)
		snapshot->blame->victims[i].row.had_chosen_id = true;
	if (all)
		filter_profile(filter, &snapshot->profile);
}

void filter_apply(const struct filter *filter, struct snapshot *snapshot)
{
	size_t kept = 0;

	note_filter(filter, snapshot);
	filter_profile(filter, &snapshot->profile);
	for (size_t i = 0; i < snapshot->nr_cpus; i++) {
		if (ids_allow(&filter->cpus, snapshot->cpus[i].cpu))
			snapshot->cpus[kept++] = snapshot->cpus[i];
	}
	snapshot->nr_cpus = kept;
	keep_filtered_time(filter, snapshot);
	snapshot_keep_rows(snapshot, allows_row, filter);
	if (snapshot->blame)
		blame_keep(snapshot->blame, allows_row, filter);
}

void filter_events(const struct filter *filter, struct events *events)
{
	events_keep(events, allows_row, filter);
}

void filter_release(struct filter *filter)
{
	ids_free(&filter->cpus);
	ids_free(&filter->pids);
	ids_free(&filter->tids);
	free(filter->cgroup);
}

#include "model/group.h"

#include "util/mem.h"
#include "util/text.h"

#define BY_NAMING_KEYS (BY(NAME) | BY_QUEUE_KEYS | BY_TASK_KEYS)

bool group_sums_tasks_by_cpu(unsigned int by)
{
	return (by & BY(CPU)) && !(by & BY_NAMING_KEYS);
}

/* The keys that name something, as they apply to one class. */
static unsigned int keys_for(enum row_class class, unsigned int by)
{
	unsigned int own = BY(NAME);

	if (class == CLASS_WORKQUEUE)
		own |= BY_QUEUE_KEYS;
	if (class == CLASS_TASK)
		own |= BY_TASK_KEYS;
	if ((by & own) || !(by & BY_NAMING_KEYS))
		return by & own;
	return class == CLASS_TASK ? BY(THREAD) : BY(NAME);
}

static void narrow_work(struct row *row, unsigned int keys)
{
	if (!(keys & BY(NAME)) && !(keys && row->overflow)) {
		row->name = NULL;
		row->id = NO_ID;
		row->twin = 0;
	}
	row->queue = keys & BY(QUEUE) ? row->queue ?: ROW_UNKNOWN : NULL;
	row->queuer = keys & BY(QUEUER) ? row->queuer ?: ROW_UNKNOWN : NULL;
	if (!(keys & BY(QUEUER)))
		row->queuer_class = CLASS_NONE;
}

static void narrow_task(struct row *row, unsigned int keys)
{
	row->task.cgroup.path = keys & BY(CGROUP) ? row->task.cgroup.path ?: ROW_UNKNOWN : NULL;
	if (keys & BY(THREAD))
		return;
	if (!(keys & (BY(NAME) | BY(COMM))) && !(keys && row->overflow))
		row->name = keys & BY(PROCESS) ? row->task.process : NULL;
	row->name_is_key = keys & (BY(NAME) | BY(COMM));
	row->task.process = NULL;
	row->exited = false;
	task_keep_keys(&row->task, keys);
}

void group_restore_task(struct row *row, unsigned int by)
{
	if (row->class != CLASS_TASK || !(by & BY_TASK_KEYS) || (by & BY(THREAD)))
		return;
	row->name_is_key = by & (BY(NAME) | BY(COMM));
	if (!row->name_is_key && !(by & BY(PROCESS)))
		row->name = NULL;
	row->task.process = by & BY(PROCESS) ? row->name : NULL;
}

static int best_namer_last(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return task_compare_as_namer(&a->task.id, &b->task.id) ?: COMPARE(a->order, b->order);
}

static void rank_process_names(struct snapshot *snapshot)
{
	qsort(snapshot->rows, snapshot->nr_rows, sizeof(*snapshot->rows), best_namer_last);
	for (size_t i = 0; i < snapshot->nr_rows; i++)
		snapshot->rows[i].order = i;
}

/* An id means nothing without its host. */
static void narrow_host(struct row *row, unsigned int by, const char *only_host)
{
	if (by & BY(HOST))
		row->host = row->host ?: only_host;
	else if (row->task.id.pid == NO_ID)
		row->host = NULL;
}

static void narrow_victim(struct victim *victim, unsigned int by, const char *only_host)
{
	narrow_task(&victim->row, keys_for(CLASS_TASK, by));
	narrow_host(&victim->row, by, only_host);
	for (size_t i = 0; i < victim->nr_culprits; i++) {
		if (victim->culprits[i].class == CLASS_TASK)
			narrow_task(&victim->culprits[i], keys_for(CLASS_TASK, by));
	}
}

void snapshot_group(struct snapshot *snapshot, unsigned int by)
{
	if ((by & BY(PROCESS)) && snapshot->nr_rows)
		rank_process_names(snapshot);
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		struct row *row = &snapshot->rows[i];
		unsigned int keys = keys_for(row->class, by);

		if (!(by & BY(CPU)))
			row->cpu = NO_ID;
		(row->class == CLASS_TASK ? narrow_task : narrow_work)(row, keys);
		narrow_host(row, by, snapshot->host);
		if (row->class != CLASS_TASK && !keys && !(by & BY(CLASS)))
			row->class = CLASS_NONE;
	}
	for (size_t i = 0; snapshot->blame && i < snapshot->blame->nr_victims; i++)
		narrow_victim(&snapshot->blame->victims[i], by, snapshot->host);
	snapshot_coalesce(snapshot);
}

static int compare_names(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int order = COMPARE(a->class, b->class);

	if (order || a->class != CLASS_TASK)
		return order ?: row_compare_keys(a, b);
	return text_compare(a->name, b->name)
		       ?: text_compare(a->task.cgroup.path, b->task.cgroup.path);
}

/* A row with no id stands for at least one task. */
static void add_member(struct row *sum, struct row *row)
{
	sum->has_more_members |=
		(!sum->members && sum->task.id.pid == NO_ID && !sum->task.id.start_ns) ||
		(row->task.id.pid == NO_ID && !row->task.id.start_ns);
	sum->members = MAX(sum->members, 1) + 1;
	row_forget_ids(sum);
	row_add(sum, row);
	row_release(row);
}

size_t rows_sum_by_name(struct row *rows, size_t count)
{
	size_t kept = 0;

	mem_sort(rows, count, sizeof(*rows), compare_names);
	for (size_t i = 0; i < count; i++) {
		if (kept && rows[i].class == CLASS_TASK &&
		    !compare_names(&rows[kept - 1], &rows[i]))
			add_member(&rows[kept - 1], &rows[i]);
		else
			rows[kept++] = rows[i];
	}
	return kept;
}

void blame_sum_culprits(struct blame *blame)
{
	for (struct victim *victim = blame->victims; victim < blame->victims + blame->nr_victims;
	     victim++)
		victim->nr_culprits = rows_sum_by_name(victim->culprits, victim->nr_culprits);
	blame_coalesce(blame);
}

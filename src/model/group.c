#include "model/group.h"

#include "util/mem.h"
#include "util/text.h"

#define BY_NAMING_KEYS (BY_NAME | BY_QUEUE_KEYS | BY_TASK_KEYS)

const char *const group_key_names[] = { "name",	   "cpu",  "class",  "queue", "queuer", "thread",
					"process", "comm", "cgroup", "host",  NULL };

bool group_sums_tasks_by_cpu(unsigned int by)
{
	return (by & BY_CPU) && !(by & BY_NAMING_KEYS);
}

/* The keys that name something, as they apply to one class. */
static unsigned int keys_for(enum row_class class, unsigned int by)
{
	unsigned int own = BY_NAME;

	if (class == CLASS_WORKQUEUE)
		own |= BY_QUEUE_KEYS;
	if (class == CLASS_TASK)
		own |= BY_TASK_KEYS;
	if ((by & own) || !(by & BY_NAMING_KEYS))
		return by & own;
	return class == CLASS_TASK ? BY_THREAD : BY_NAME;
}

static void narrow_work(struct row *row, unsigned int keys)
{
	if (!(keys & BY_NAME) && !(keys && row->overflow)) {
		row->name = NULL;
		row->id = ROW_ABSENT;
		row->twin = 0;
	}
	row->queue = keys & BY_QUEUE ? row->queue ?: ROW_UNKNOWN : NULL;
	row->queuer = keys & BY_QUEUER ? row->queuer ?: ROW_UNKNOWN : NULL;
	if (!(keys & BY_QUEUER))
		row->queuer_class = CLASS_NONE;
}

static void narrow_task(struct row *row, unsigned int keys)
{
	row->cgroup = keys & BY_CGROUP ? row->cgroup ?: ROW_UNKNOWN : NULL;
	if (keys & BY_THREAD)
		return;
	if (!(keys & (BY_NAME | BY_COMM)) && !(keys && row->overflow))
		row->name = keys & BY_PROCESS ? row->process : NULL;
	row->name_is_key = keys & (BY_NAME | BY_COMM);
	row->process = NULL;
	row->tid = ROW_ABSENT;
	row->start_ns = 0;
	row->exec_id = 0;
	row->exited = false;
	if (!(keys & BY_PROCESS)) {
		row->pid = ROW_ABSENT;
		row->process_start_ns = 0;
	}
}

void group_restore_task(struct row *row, unsigned int by)
{
	if (row->class != CLASS_TASK || !(by & BY_TASK_KEYS) || (by & BY_THREAD))
		return;
	row->name_is_key = by & (BY_NAME | BY_COMM);
	if (!row->name_is_key && !(by & BY_PROCESS))
		row->name = NULL;
	row->process = by & BY_PROCESS ? row->name : NULL;
}

/* A process is called what its last program calls it, and its leader knows that best. */
static int best_namer_last(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int order = COMPARE(a->exec_id, b->exec_id);

	order = order ?: COMPARE(a->tid == a->pid, b->tid == b->pid);
	return order ?: COMPARE(a->order, b->order);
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
	if (by & BY_HOST)
		row->host = row->host ?: only_host;
	else if (row->pid == ROW_ABSENT)
		row->host = NULL;
}

static void narrow_victim(struct victim *victim, unsigned int by, const char *only_host)
{
	narrow_task(&victim->task, keys_for(CLASS_TASK, by));
	narrow_host(&victim->task, by, only_host);
	for (size_t i = 0; i < victim->nr_culprits; i++) {
		if (victim->culprits[i].class == CLASS_TASK)
			narrow_task(&victim->culprits[i], keys_for(CLASS_TASK, by));
	}
}

void snapshot_group(struct snapshot *snapshot, unsigned int by)
{
	if ((by & BY_PROCESS) && snapshot->nr_rows)
		rank_process_names(snapshot);
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		struct row *row = &snapshot->rows[i];
		unsigned int keys = keys_for(row->class, by);

		if (!(by & BY_CPU))
			row->cpu = ROW_ABSENT;
		(row->class == CLASS_TASK ? narrow_task : narrow_work)(row, keys);
		narrow_host(row, by, snapshot->host);
		if (row->class != CLASS_TASK && !keys && !(by & BY_CLASS))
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
	return text_compare(a->name, b->name) ?: text_compare(a->cgroup, b->cgroup);
}

/* A row with no id stands for at least one task. */
static void add_member(struct row *sum, struct row *row)
{
	sum->has_more_members |= (!sum->members && sum->pid == ROW_ABSENT && !sum->start_ns) ||
				 (row->pid == ROW_ABSENT && !row->start_ns);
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

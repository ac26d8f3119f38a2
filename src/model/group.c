#include "model/group.h"

#include "util/mem.h"
#include "util/text.h"

#define BY_NAMING_KEYS (BY(NAME) | BY_QUEUE_KEYS | BY_TASK_KEYS)

bool group_sums_tasks_by_cpu(unsigned int by)
{
	return (by & BY(CPU)) && !(by & BY_NAMING_KEYS);
}

unsigned int group_keys_for(enum row_class class, unsigned int by)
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

/* Every group needs a label. */
static void name_absent_keys(struct task *task, unsigned int keys)
{
	struct cgroup *cgroup = &task->cgroup;
	const char *absent = cgroup->path || cgroup->container ? NO_NAME : ROW_UNKNOWN;

	cgroup->path = cgroup->path ?: ROW_UNKNOWN;
	task->user = task->user ?: ROW_UNKNOWN;
	if (keys & BY(CONTAINER))
		cgroup->container = cgroup->container ?: absent;
	if (keys & BY(POD))
		cgroup->pod = cgroup->pod ?: absent;
	if (keys & BY(UNIT))
		cgroup->unit = cgroup->unit ?: absent;
}

void group_task(struct row *row, unsigned int by)
{
	unsigned int keys = group_keys_for(CLASS_TASK, by);

	name_absent_keys(&row->task, keys);
	task_keep_keys(&row->task, keys | BY_PROCESS_DETAILS);
	if (keys & BY(THREAD))
		return;
	if (!(keys & (BY(NAME) | BY(COMM))) && !(keys && row->overflow))
		row->name = keys & BY(PROCESS) ? row->task.process : NULL;
	row->name_is_key = keys & (BY(NAME) | BY(COMM));
	row->task.process = NULL;
	row->exited = false;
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

/* An id means nothing without its host. */
void group_host(struct row *row, unsigned int by, const char *only_host)
{
	if (by & BY(HOST))
		row->host = row->host ?: only_host;
	else if (row->task.id.pid == NO_ID)
		row->host = NULL;
}

static int compare_names(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int order = COMPARE(a->class, b->class);

	if (order || a->class != CLASS_TASK)
		return order ?: row_compare_keys(a, b);
	return text_compare(a->name, b->name) ?: task_compare_memberships(&a->task, &b->task);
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
	array_for_each(row, rows, count) {
		if (kept && row->class == CLASS_TASK && !compare_names(&rows[kept - 1], row))
			add_member(&rows[kept - 1], row);
		else
			rows[kept++] = *row;
	}
	return kept;
}

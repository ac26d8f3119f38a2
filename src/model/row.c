#include "model/row.h"

#include "util/mem.h"
#include "util/text.h"

#include <stdio.h>
#include <string.h>

struct row row_blank(enum row_class class)
{
	return (struct row){
		.class = class, .cpu = NO_ID, .id = NO_ID, .task.id = NO_TASK_ID, .sleep = NO_SLEEP
	};
}

const char *class_name(enum row_class class)
{
	static const char *const names[] = { [CLASS_TASK] = "task",
					     [CLASS_THROTTLED] = "throttled",
					     [CLASS_IDLE] = "idle",
					     [CLASS_UNKNOWN] = "unknown",
#define X(class, name) [class] = (name),
					     WORK_CLASSES(X)
#undef X
	};

	return names[class];
}

const char *class_word(enum row_class class)
{
	return class == CLASS_TASK ? "sched" : class_name(class);
}

enum row_class class_named(const char *name, size_t length)
{
	for (enum row_class class = CLASS_IRQ; class <= CLASS_UNKNOWN; class ++) {
		if (text_is(class_name(class), name, length) ||
		    text_is(class_word(class), name, length))
			return class;
	}
	return CLASS_NONE;
}

const char *softirq_name(unsigned int vec)
{
	static const char *const names[] = { "HI",	 "TIMER",   "NET_TX", "NET_RX",	 "BLOCK",
					     "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };

	return vec < ARRAY_SIZE(names) ? names[vec] : NULL;
}

const char *row_label(const struct row *row)
{
	const struct cgroup *cgroup = &row->task.cgroup;
	const char *place = cgroup->path ?: cgroup->container ?: cgroup->pod ?: cgroup->unit;

	return row->name ?: row->queuer ?: row->queue ?: place ?: row->task.user;
}

struct short_text row_members_text(const struct row *row)
{
	struct short_text out = { "" };

	if (row->members > 1)
		snprintf(out.text, sizeof(out.text), " x%u%s", row->members,
			 row->has_more_members ? "+" : "");
	return out;
}

int row_irq_of_thread(const char *comm, bool kernel_thread)
{
	return kernel_thread && comm && text_starts_with(comm, "irq/")
		       ? (int)strtol(comm + strlen("irq/"), NULL, 10)
		       : NO_ID;
}

void row_make_irq_of_thread(struct row *row)
{
	struct row irq = row_blank(CLASS_IRQ);

	irq.name = row->name;
	irq.host = row->host;
	irq.order = row->order;
	irq.id = row_irq_of_thread(row->name, row->task.kernel_thread);
	irq.cpu_ns = row->cpu_ns;
	stats_merge(&irq.runtime, &(struct stats){ .count = row->slices,
						   .total_ns = row->cpu_ns,
						   .self_ns = row->cpu_ns });
	row_release(row);
	*row = irq;
}

bool row_has_slices(const struct row *row)
{
	return row->cpu == NO_ID && (row->slices || text_compare(row->name, ROW_ALL_TASKS) != 0);
}

bool row_has_self(const struct row *row)
{
	return !row->runtime || !row->runtime->self_absent;
}

uint64_t row_wait_ns(const struct row *row)
{
	return (row->latency ? row->latency->total_ns : 0) + row->waiting_ns;
}

static int compare_work_keys(const struct row *a, const struct row *b)
{
	int order = COMPARE(a->id, b->id);

	order = order ?: COMPARE(a->twin, b->twin);
	order = order ?: text_compare(a->queue, b->queue);
	order = order ?: COMPARE(a->queuer_class, b->queuer_class);
	return order ?: text_compare(a->queuer, b->queuer);
}

int row_compare_owners(const struct row *a, const struct row *b)
{
	int order = COMPARE(a->class, b->class);

	order = order ?: text_compare(a->host, b->host);
	order = order
			?: (a->class == CLASS_TASK ? task_compare(&a->task, &b->task)
						   : compare_work_keys(a, b));
	if (!order && (a->task.id.pid == NO_ID || a->name_is_key))
		order = text_compare(a->name, b->name);
	return order ?: COMPARE(a->cpu, b->cpu);
}

bool row_is_cut_sleep(const struct row *row)
{
	return (row->sleep.open || row->sleep.continued) &&
	       (row->task.id.tid != NO_ID || row->task.id.start_ns);
}

/* Parts of different sleeps stay apart, so that each can be joined to its other part. */
int row_compare_keys(const struct row *a, const struct row *b)
{
	int order = row_compare_owners(a, b) ?: sleep_compare(&a->sleep, &b->sleep);

	return order || !row_is_cut_sleep(a) || !a->latency || !b->latency
		       ? order
		       : COMPARE(a->latency->max_start_ns, b->latency->max_start_ns);
}

int row_compare_keys_then_order(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return row_compare_keys(a, b) ?: COMPARE(a->order, b->order);
}

size_t rows_coalesce(struct row *rows, size_t count)
{
	size_t kept = 0;

	mem_sort(rows, count, sizeof(*rows), row_compare_keys_then_order);
	array_for_each(row, rows, count) {
		if (!kept || row_compare_keys(&rows[kept - 1], row)) {
			rows[kept++] = *row;
		} else {
			row_add(&rows[kept - 1], row);
			row_release(row);
		}
	}
	return kept;
}

struct row row_copy(const struct row *row)
{
	struct row copy = *row;

	copy.runtime = NULL;
	copy.latency = NULL;
	stats_merge(&copy.runtime, row->runtime);
	stats_merge(&copy.latency, row->latency);
	return copy;
}

void row_forget_ids(struct row *row)
{
	task_forget_ids(&row->task);
	row->long_name = NULL;
	row->whole_life = false;
	sleep_forget_ids(&row->sleep);
}

void row_make_overflow(struct row *row)
{
	row_forget_ids(row);
	row->name = ROW_OVERFLOW;
	task_keep_keys(&row->task, 0);
	row->task.process = row->queue = row->queuer = NULL;
	row->sleep.call = row->sleep.waker = NULL;
	row->sleep.resource = RESOURCE_NONE;
	row->queuer_class = row->sleep.waker_class = CLASS_NONE;
	row->id = NO_ID;
	row->twin = 0;
	row->overflow = true;
}

void row_keep_keys(struct row *row, unsigned int keys)
{
	if (row->class == CLASS_TASK)
		task_keep_keys(&row->task, keys | BY(THREAD));
	if (!(keys & BY_QUEUE_KEYS))
		row->queue = NULL;
	if (!(keys & BY(QUEUER))) {
		row->queuer = NULL;
		row->queuer_class = CLASS_NONE;
	}
}

void row_rebase(struct row *row, const char *host, uint64_t shift_ns)
{
	row->host = row->host ?: host;
	if (row->runtime)
		row->runtime->max_start_ns += shift_ns;
	if (row->latency)
		row->latency->max_start_ns += shift_ns;
}

void row_pool_strings(struct row *row, struct names *names)
{
	row->name = names_add(names, row->name);
	row->long_name = names_add(names, row->long_name);
	row->affinity = names_add(names, row->affinity);
	row->host = names_add(names, row->host);
	row->queue = names_add(names, row->queue);
	row->queuer = names_add(names, row->queuer);
	task_pool_strings(&row->task, names);
	sleep_pool_strings(&row->sleep, names);
}

static void wall_split_add(struct wall_split *into, const struct wall_split *from)
{
	into->lifetime_ns += from->lifetime_ns;
	into->interrupted_ns += from->interrupted_ns;
	into->wait_ns += from->wait_ns;
	into->asleep_ns += from->asleep_ns;
}

void row_add(struct row *into, const struct row *from)
{
	into->name = from->name;
	into->long_name = from->long_name;
	into->affinity = from->affinity ?: into->affinity;
	task_update(&into->task, &from->task);
	into->sleep.waker_process = from->sleep.waker_process;
	into->order = from->order;
	into->exited = from->exited;
	into->whole_life = false;
	into->overflow &= from->overflow;
	into->cpu_ns += from->cpu_ns;
	into->runtime_ns += from->runtime_ns;
	into->stolen_ns += from->stolen_ns;
	into->slices += from->slices;
	into->in_worst_ns += from->in_worst_ns;
	into->waiting_ns += from->waiting_ns;
	wall_split_add(&into->wall, &from->wall);
	stats_merge(&into->runtime, from->runtime);
	stats_merge(&into->latency, from->latency);
}

void row_release(struct row *row)
{
	stats_free(row->runtime);
	stats_free(row->latency);
	row->runtime = NULL;
	row->latency = NULL;
}

#include "model/row.h"

#include "util/mem.h"
#include "util/text.h"

struct row row_blank(enum row_class class)
{
	return (struct row){
		.class = class,
		.cpu = ROW_ABSENT,
		.id = ROW_ABSENT,
		.tid = ROW_ABSENT,
		.pid = ROW_ABSENT,
	};
}

const char *class_name(enum row_class class)
{
	static const char *const names[] = { NULL, "irq", "softirq", "workqueue", "task" };

	return names[class];
}

const char *softirq_name(unsigned int vec)
{
	static const char *const names[] = { "HI",	 "TIMER",   "NET_TX", "NET_RX",	 "BLOCK",
					     "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };

	return vec < ARRAY_SIZE(names) ? names[vec] : NULL;
}

const char *row_label(const struct row *row)
{
	return row->name ?: row->queuer ?: row->queue ?: row->cgroup;
}

static int compare_task_keys(const struct row *a, const struct row *b)
{
	int order = COMPARE(a->pid, b->pid);

	order = order ?: COMPARE(a->tid, b->tid);
	order = order ?: COMPARE(a->process_start_ns, b->process_start_ns);
	order = order ?: COMPARE(a->start_ns, b->start_ns);
	order = order ?: COMPARE(a->exec_id, b->exec_id);
	return order ?: text_compare(a->cgroup, b->cgroup);
}

static int compare_work_keys(const struct row *a, const struct row *b)
{
	int order = COMPARE(a->id, b->id);

	order = order ?: COMPARE(a->twin, b->twin);
	order = order ?: text_compare(a->queue, b->queue);
	order = order ?: COMPARE(a->queuer_class, b->queuer_class);
	return order ?: text_compare(a->queuer, b->queuer);
}

int row_compare_keys(const struct row *a, const struct row *b)
{
	int order = COMPARE(a->class, b->class);

	order = order ?: text_compare(a->host, b->host);
	order = order ?: (a->class == CLASS_TASK ? compare_task_keys : compare_work_keys)(a, b);
	if (!order && (a->pid == ROW_ABSENT || a->name_is_key))
		order = text_compare(a->name, b->name);
	return order ?: COMPARE(a->cpu, b->cpu);
}

void row_add(struct row *into, const struct row *from)
{
	into->name = from->name;
	into->process = from->process;
	into->order = from->order;
	into->exited = from->exited;
	into->kernel_thread &= from->kernel_thread;
	into->overflow &= from->overflow;
	into->cpu_ns += from->cpu_ns;
	into->runtime_ns += from->runtime_ns;
	into->slices += from->slices;
	into->waiting_ns = MAX(into->waiting_ns, from->waiting_ns);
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

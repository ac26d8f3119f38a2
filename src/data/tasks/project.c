/* Answers a query from stored task rows, which do not say on which CPU a task ran. */
#include "data/tasks/tasks.h"
#include "data/work/work.h"
#include "util/text.h"

#define TASKS CLASS_BIT(CLASS_TASK)

/* The ledger counts work items as task time. Here they have rows of their own. */
void tasks_add_cpu_sum(struct snapshot *snapshot, const struct cpu_time *time, const char *name)
{
	struct row row = row_blank(CLASS_TASK);

	row.name = name;
	row.host = time->host;
	row.cpu = time->cpu;
	row.stolen_ns = MIN(time->stolen_ns, time->parts[PART_TASK]);
	row.runtime_ns = time->parts[PART_TASK] - row.stolen_ns;
	row.cpu_ns = row.runtime_ns;
	for_each_row(work, snapshot_work(snapshot)) {
		if (work->class == CLASS_WORKQUEUE && work->cpu == row.cpu &&
		    text_compare(work->host, row.host) == 0)
			row.cpu_ns -= MIN(row.cpu_ns, work->cpu_ns);
	}
	rows_add(task_rows(snapshot), &row);
}

bool tasks_need_cpu_sums(const struct snapshot *snapshot, const struct query *query)
{
	if (query->events && !query->optional)
		return false;
	if (!query->tasks_by_cpu &&
	    snapshot_cpus_allowed(snapshot, query->filter) == snapshot_cpus(snapshot)->count)
		return false;
	for_each_row(row, snapshot_tasks(snapshot)) {
		if (row->cpu == NO_ID)
			return true;
	}
	return false;
}

unsigned int tasks_missing(const struct snapshot *snapshot, const struct query *query)
{
	const struct measured *measured = &snapshot->measured;
	bool shows_cgroups =
		(query->keys & BY(CGROUP)) && !query->optional && !query->optional_keys;
	bool needs_each_task =
		!query->optional && (query->latency || filter_picks_tasks(query->filter));
	bool has_runtimes = query->runtime & measured->runtime & TASKS;
	bool has_sums = tasks_need_cpu_sums(snapshot, query);

	if (!has_runtimes && !(query->latency & measured->latency & TASKS))
		return 0;
	return MISSING_IF(((filter_task_dimensions(query->filter) & BY_CGROUP_KEYS) ||
			   shows_cgroups) &&
				  !measured->cgroups,
			  NO_CGROUPS) |
	       MISSING_IF(has_sums && needs_each_task, NO_CPU_FOR_TASKS) |
	       MISSING_IF(has_sums && has_runtimes && !query->tasks_by_cpu, NO_TASKS_BY_CPU);
}

static void replace_with_cpu_sums(struct snapshot *snapshot, const struct query *query)
{
	rows_release(&snapshot->tasks->rows);
	*snapshot->tasks = (struct tasks){ 0 };
	snapshot->measured.latency &= ~TASKS;
	snapshot->measured.sleeps = false;
	if (!(snapshot->measured.runtime & TASKS))
		return;
	for_each_cpu_time(cpu, snapshot)
		tasks_add_cpu_sum(snapshot, cpu, query->tasks_by_cpu ? NULL : ROW_ALL_TASKS);
}

static void add_irq_threads_to_work(struct snapshot *snapshot)
{
	for_each_row(row, &snapshot->tasks->rows) {
		if (row->runtime_ns &&
		    row_irq_of_thread(row->name, row->task.kernel_thread) != NO_ID) {
			struct row irq = row_copy(row);

			row_make_irq_of_thread(&irq);
			rows_add(work_rows(snapshot), &irq);
		}
	}
}

static void sum_left_out(struct snapshot *snapshot, const struct filter *filter)
{
	for_each_row(row, &snapshot->tasks->rows) {
		if (filter_leaves_out_descendant(filter, &row->task))
			snapshot->left_out_ns += row->runtime_ns;
	}
}

void tasks_project(struct snapshot *snapshot, const struct query *query)
{
	if (filter_picks_processes(query->filter))
		sum_left_out(snapshot, query->filter);
	if (tasks_need_cpu_sums(snapshot, query))
		replace_with_cpu_sums(snapshot, query);
	if (measured_shows_irq_threads(&snapshot->measured))
		add_irq_threads_to_work(snapshot);
	rows_project(&snapshot->tasks->rows, snapshot, query);
	/* A sum might otherwise evict a chosen task along with the others. */
	if (filter_picks_tasks(query->filter))
		rows_keep(&snapshot->tasks->rows, filter_allows_task_keys, query->filter);
}

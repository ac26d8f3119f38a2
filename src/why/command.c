/* Explains a command's elapsed time, by the processes that have most of it. */
#include "data/cpus/cpus.h"
#include "why/cause.h"
#include "why/rules.h"
#include "why/subjects.h"
#include "why/thresholds.h"

static int compare_processes(const struct row *a, const struct row *b)
{
	return row_compare_programs(a, b) ?: COMPARE(a->task.id.pid, b->task.id.pid) ?: COMPARE(a->task.id.process_start_ns, b->task.id.process_start_ns);
}

static int by_process(const void *left, const void *right)
{
	const struct activity *a = left, *b = right;

	return compare_processes(a->thread->row, b->thread->row) ?: COMPARE(a->thread, b->thread);
}

/* The activities from `first` on that are equal to it by `compare`. */
static struct activities group_at(const struct activities *list, size_t first,
				  int (*compare)(const struct row *, const struct row *))
{
	struct activities group = { list->at + first, 0 };

	while (first + group.count < list->count &&
	       !compare(group.at->thread->row, group.at[group.count].thread->row))
		group.count++;
	return group;
}

/* The other process that waited longest for this one on a pipe. */
static struct share find_next_stage(const struct analysis *analysis, const struct row *process)
{
	scoped_shares waiters = { 0 };

	for_each_thread(thread, analysis)
	{
		pointers_for_each(sleep, thread->sleeps, thread->nr_sleeps) {
			if (thread->is_target && sleep->sleep.kind == SLEEP_PIPE &&
			    sleep->sleep.waker_pid == process->task.id.pid &&
			    thread->row->task.id.pid != process->task.id.pid &&
			    thread->row->task.id.pid != (int)process->task.ppid)
				shares_add(&waiters, thread->row, row_wait_ns(sleep));
		}
	}
	return shares_top_program(&waiters);
}

static void set_role(const struct analysis *analysis, const struct activities *process,
		     struct finding *finding)
{
	struct share next_stage = find_next_stage(analysis, process->at->thread->row);
	uint64_t end_ns = 0;

	for_each_activity(activity, process)
	{
		finding->alone_ns = MAX(finding->alone_ns, activity->thread->alone_ns);
		end_ns = MAX(end_ns, activity->thread->end_ns);
	}
	finding->alone_ns = MIN(finding->alone_ns, activities_sum(process));
	if (REACHES(next_stage.ns, STAGE_MIN, analysis->length_ns)) {
		finding->role = ROLE_SLOW_STAGE;
		finding->peer = next_stage;
	} else if (REACHES(finding->alone_ns, STAGE_MIN, analysis->length_ns) &&
		   finding->cause.kind == CAUSE_CPU &&
		   snapshot_cpus(analysis->snapshot)->count > 1) {
		finding->role = REACHES(analysis->snapshot->end_ns - end_ns, AFTER_TAIL,
					analysis->length_ns)
					? ROLE_SERIAL_PART
					: ROLE_SERIAL_TAIL;
	}
}

static void explain_process(const struct analysis *analysis, const struct activities *process,
			    struct why *why)
{
	size_t first = why->nr_findings;

	rules_apply(analysis, process, analysis->length_ns, why);
	/* A command that is one process at work has no stages. */
	if (REACHES(analysis->length_ns - MIN(activities_sum(process), analysis->length_ns),
		    DELAY_MIN, analysis->length_ns) ||
	    find_next_stage(analysis, process->at->thread->row).ns) {
		for (size_t i = first; i < why->nr_findings; i++)
			set_role(analysis, process, &why->findings[i]);
	}
}

/* Which of many parallel sleepers gets a moment is arbitrary, so none of them is singled out. */
static bool is_one_of_many_sleepers(const struct analysis *analysis,
				    const struct activities *shares,
				    const struct activities *process)
{
	const struct row *row = process->at->thread->row;
	scoped_shares program = { 0 };
	uint64_t timer_ns = 0;

	for_each_activity(activity, process) timer_ns +=
		activity->kind == CAUSE_TIMER ? activity->ns : 0;
	for_each_activity(activity, shares)
	{
		if (!row_compare_programs(activity->thread->row, row))
			shares_add(&program, activity->thread->row, activity->ns);
	}
	return 2 * timer_ns > activities_sum(process) && !find_next_stage(analysis, row).ns &&
	       shares_top_program(&program).processes >= MANY_PROCESSES;
}

void command_explain(const struct analysis *analysis, struct activities *shares, struct why *why)
{
	scoped_activities rest = { 0 };
	struct activities process;

	mem_sort(shares->at, shares->count, sizeof(*shares->at), by_process);
	for (size_t first = 0; first < shares->count; first += process.count) {
		process = group_at(shares, first, compare_processes);
		if (REACHES(activities_sum(&process), STAGE_MIN, analysis->length_ns) &&
		    !is_one_of_many_sleepers(analysis, shares, &process))
			explain_process(analysis, &process, why);
		else
			activities_select(&rest, &process, NULL, NULL);
	}
	rules_apply(analysis, &rest, analysis->length_ns, why);

	/* A timer that has a share of the elapsed time is no mere suspect. */
	array_for_each(finding, why->findings, why->nr_findings)
		finding->ranks_low = false;
}

#include "why/episodes/focus.h"

#include "why/split.h"

static bool covers(uint64_t start_ns, uint64_t ns, struct interval time)
{
	return 2 * interval_overlap((struct interval){ start_ns, start_ns + ns }, time) >
	       interval_length(time);
}

static bool longest_covers(const struct stats *stats, struct interval time)
{
	return stats && covers(stats->max_start_ns, stats->max_ns, time);
}

void activities_scale(struct activities *list, uint64_t ns)
{
	double factor = (double)ns / (double)MAX(activities_sum(list), 1);

	for_each_activity(activity, list) activity->ns =
		(uint64_t)((double)activity->ns * factor + 0.5);
}

static void replace(struct thread *thread, struct activities list, uint64_t ns)
{
	activities_scale(&list, ns);
	activities_release(&thread->activities);
	thread->activities = list;
}

/* The stacks of one row may be of several places. One that cannot hold the sleep is another's. */
static void keep_sleep(struct thread *thread, const struct row *const *sleep)
{
	uint64_t ns = (*sleep)->latency->max_ns, largest_ns = 0;
	struct activities list = { 0 };

	for_each_activity(activity, &thread->activities)
	{
		if (sleep >= activity->sleeps && sleep < activity->sleeps + activity->nr_sleeps)
			largest_ns = MAX(largest_ns, activity->ns);
	}
	for_each_activity(activity, &thread->activities)
	{
		struct activity part = *activity;

		if (sleep < part.sleeps || sleep >= part.sleeps + part.nr_sleeps ||
		    2 * part.ns < MIN(ns, largest_ns))
			continue;
		part.sleeps = sleep;
		part.nr_sleeps = 1;
		*array_push(list.at, list.count) = part;
	}
	replace(thread, list, ns);
}

static bool is_part(const struct activity *activity, const void *part)
{
	return activity->part == *(const enum budget_part *)part;
}

static void keep_part(struct thread *thread, enum budget_part part, uint64_t ns)
{
	struct activities list = { 0 };

	activities_select(&list, &thread->activities, is_part, &part);
	for_each_activity(wait, &list)
	{
		if (part == BUDGET_WAITING && thread->victim)
			wait->ns = wait->culprit ? wait->culprit->in_worst_ns : 0;
	}
	replace(thread, list, ns);
}

static const struct trace_event *find_run(const struct thread *thread, struct interval time,
					  const struct events *runs)
{
	for (size_t i = 0; runs && i < runs->count; i++) {
		const struct trace_event *run = &runs->at[i];

		if (run->row.task.id.tid == thread->row->task.id.tid &&
		    covers(run->start_ns, run->end_ns - run->start_ns, time) &&
		    2 * run->self_ns > run->end_ns - run->start_ns)
			return run;
	}
	return NULL;
}

static void focus_thread(const struct analysis *analysis, struct thread *thread,
			 struct interval time, const struct events *runs)
{
	const struct trace_event *run = find_run(thread, time, runs);

	thread_activities(analysis, thread);
	thread->longest_run = run;
	for (size_t i = 0; i < thread->nr_sleeps; i++) {
		if (longest_covers(thread->sleeps[i]->latency, time)) {
			keep_sleep(thread, &thread->sleeps[i]);
			return;
		}
	}
	if (longest_covers(thread->row->latency, time))
		keep_part(thread, BUDGET_WAITING, thread->row->latency->max_ns);
	else if (run)
		keep_part(thread, BUDGET_RUNNING, run->self_ns);
}

void focus_on(struct analysis *analysis, struct interval time, const struct events *runs)
{
	for_each_thread(thread, analysis) focus_thread(analysis, thread, time, runs);
}

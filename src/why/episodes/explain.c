/* Finds the cause of an episode, with the rules of any other finding. */
#include "data/work/work.h"
#include "why/episodes/focus.h"
#include "why/episodes/series.h"
#include "why/rules.h"
#include "why/split.h"
#include "why/subjects.h"
#include "why/thresholds.h"

static bool is_same_subject(const struct episode *episode, const struct row *row)
{
	return subject_id(row, episode->snapshot->host) == subject_id(&episode->victim, NULL);
}

/* A wait behind a handler is a part of a burst of waiting too. */
static bool has_cause(const struct activity *activity, const void *context)
{
	const struct episode *episode = context;

	if (episode->cause == CAUSE_RUNQUEUE)
		return activity->part == BUDGET_WAITING && activity->kind != CAUSE_THROTTLED;
	return activity->kind == episode->cause && activity->part != BUDGET_IDLE;
}

static bool is_running(const struct activity *activity, const void *unused)
{
	return activity->part == BUDGET_RUNNING;
}

static bool is_victim(const struct episode *episode, const struct thread *thread,
		      const struct filter *target)
{
	const struct row *row = thread->row;

	return (!filter_picks_tasks(target) || filter_allows_task(target, &row->task)) &&
	       (episode->victim.class ? is_same_subject(episode, row) : !row->task.kernel_thread);
}

/* The threads that only share the victim's name would dilute its place and its wakers. */
static void list_activities(const struct analysis *analysis, const struct episode *episode,
			    const struct filter *target, struct activities *list)
{
	for (uint64_t min_ns = interval_length(episode->worst) / 2; !list->count; min_ns = 0) {
		for_each_thread(thread, analysis)
		{
			scoped_activities own = { 0 };

			if (!is_victim(episode, thread, target))
				continue;
			activities_select(&own, thread_activities(analysis, thread),
					  episode->cause == CAUSE_CPU ? is_running : has_cause,
					  episode);
			if (activities_sum(&own) >= min_ns)
				activities_select(list, &own, NULL, NULL);
		}
		if (!min_ns)
			break;
	}
}

/* Samples have no times, so a run that is a small part of its thread's CPU time has no place. */
static bool is_drowned(const struct episode *episode, const struct activities *list)
{
	const struct thread *thread = NULL;
	uint64_t runtime_ns = 0;

	for_each_activity(activity, list)
	{
		runtime_ns += activity->thread == thread ? 0 : activity->thread->row->runtime_ns;
		thread = activity->thread;
	}
	return episode->cause == CAUSE_CPU && !REACHES(episode->lost_ns, PLACE_MIN, runtime_ns);
}

static void explain_tasks(const struct analysis *analysis, struct episode *episode,
			  const struct filter *target)
{
	struct cause *cause = &episode->finding.cause;
	scoped_activities list = { 0 };

	list_activities(analysis, episode, target, &list);
	if (!list.count)
		return;
	activities_scale(&list, episode->lost_ns);
	episode->finding = rules_describe(analysis, &list);
	if (!episode->victim.class || is_drowned(episode, &list))
		cause->place = *cause->callers = NULL;
}

static void explain_handler(const struct analysis *analysis, struct episode *episode)
{
	const struct row *busiest = NULL;

	for_each_row(row, snapshot_work(episode->snapshot)) {
		if (is_same_subject(episode, row) && (!busiest || row->cpu_ns > busiest->cpu_ns))
			busiest = row;
	}
	if (!busiest)
		return;
	episode->finding =
		machine_describe_storm(analysis, busiest, busiest->cpu, episode->lost_ns);
	episode->finding.cause.culprits->ns = episode->lost_ns;
	if (!REACHES(busiest->cpu_ns, MAIN_WAKERS, episode->lost_ns))
		episode->finding.cpu = NO_ID;
}

void episode_explain(struct episode *episode, struct snapshot *snapshot,
		     const struct why_request *request)
{
	static const struct filter none;
	struct cause *cause = &episode->finding.cause;
	struct share victim = { episode->victim, episode->lost_ns, 1 };
	bool is_of_handler = is_interrupt_class(episode->victim.class);
	struct analysis analysis;

	episode->snapshot = snapshot;
	episode->finding = (struct finding){ { .kind = episode->cause }, .cpu = NO_ID };
	if (episode->victim.class)
		*(is_of_handler ? cause->culprits : &cause->victim) = victim;
	analysis_init(&analysis, snapshot, &(struct why_request){ .target = &none });
	if (2 * interval_length(episode->worst) >= episode->end_ns - episode->start_ns)
		focus_on(&analysis, episode->worst, request->runs);
	if (is_of_handler)
		explain_handler(&analysis, episode);
	else
		explain_tasks(&analysis, episode, request->target);
	cause->ns = episode->lost_ns;
	if (episode->worst.end_ns) {
		cause->worst_ns = interval_length(episode->worst);
		cause->worst_start_ns = episode->worst.start_ns;
	}
	analysis_release(&analysis);
}

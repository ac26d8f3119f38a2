#include "why/handoffs.h"

#include "why/judge.h"
#include "why/thresholds.h"

/* The waker's path from the function that unlocks, or an empty one. */
static struct path handoff_of(const struct frames *frames, const struct activity *sleep)
{
	struct path waker = path_of_waker(frames, sleep->stack),
		    place = path_from_place(frames, waker);

	return sleep->part == BUDGET_IDLE && path_owner(frames, place) == OWNER_USER &&
			       place.at > waker.at &&
			       (frames_traits(frames, place.at[-1]).hints & HINT_MUTEX_UNLOCK)
		       ? place
		       : (struct path){ 0 };
}

static uint64_t samples_of(const struct profile *profile, const struct stack *stack)
{
	uint64_t samples = 0;

	for (size_t event = 0; event < profile->events.count; event++)
		samples += stack->counts[event].samples;
	return samples;
}

static bool is_idle_poll(const struct activity *activity, const struct activity *handoff)
{
	return activity->part == BUDGET_IDLE && call_is_poll(activity->sleeps[0]->sleep.call) &&
	       activity->thread->row->task.id.pid == handoff->thread->row->task.id.pid;
}

/*
 * A process that hands a mutex over, but hardly runs, holds it while the holder waits too. Each
 * hold then spans at least one sleep of the poller. Returns the share of those that this makes.
 */
static double share_of_polls(const struct activities *list, const struct activity *handoff,
			     uint64_t handoffs)
{
	double polls = 0;

	for_each_activity(activity, list)
	{
		for (size_t i = 0; is_idle_poll(activity, handoff) && i < activity->nr_sleeps; i++)
			polls += activity->share_of_sleeps *
				 (double)activity->sleeps[i]->latency->count;
	}
	return MIN((double)handoffs / MAX(polls, 1.0), 1.0);
}

static void charge_polls(struct activities *list, struct activity handoff, uint64_t handoffs)
{
	double share = share_of_polls(list, &handoff, handoffs);

	handoff.ns = 0;
	handoff.share_of_sleeps = 0;
	for_each_activity(activity, list)
	{
		uint64_t ns = is_idle_poll(activity, &handoff)
				      ? (uint64_t)(share * (double)activity->ns)
				      : 0;

		activity->ns -= ns;
		handoff.ns += ns;
	}
	*array_push(list->at, list->count) = handoff;
}

void handoffs_find(const struct analysis *analysis, struct activities *list)
{
	const struct frames *frames = &analysis->frames;
	const struct activity *largest = NULL;
	uint64_t handoffs = 0, running_ns = 0;

	for_each_activity(activity, list)
	{
		running_ns += activity->part == BUDGET_RUNNING ? activity->ns : 0;
		if (handoff_of(frames, activity).depth)
			handoffs += samples_of(frames->profile, activity->stack);
	}
	if (handoffs < MIN_HANDOFFS)
		return;
	for_each_activity(activity, list)
	{
		struct path place = handoff_of(frames, activity);

		if (!place.depth)
			continue;
		activity->place = place;
		activity->kind = CAUSE_LOCK;
		activity->part = BUDGET_BLOCKED;
		activity->inferred = true;
		largest = largest && largest->ns > activity->ns ? largest : activity;
	}
	if (largest && !REACHES(running_ns, CPU_MIN, analysis->length_ns))
		charge_polls(list, *largest, handoffs);
}

#include "why/handoffs.h"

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

const struct frame *handoffs_find(const struct analysis *analysis, struct activities *list)
{
	const struct frames *frames = &analysis->frames;
	const struct frame *unlocker = NULL;
	uint64_t handoffs = 0;

	for_each_activity(activity, list)
	{
		struct path place = handoff_of(frames, activity);

		if (place.depth) {
			handoffs += samples_of(frames->profile, activity->stack);
			unlocker = frames->profile->frames[*place.at];
		}
	}
	for_each_activity(activity, list)
	{
		struct path place = handoff_of(frames, activity);

		if (!place.depth || handoffs < MIN_HANDOFFS)
			continue;
		activity->place = place;
		activity->kind = CAUSE_LOCK;
		activity->part = BUDGET_BLOCKED;
		activity->inferred = true;
	}
	return unlocker;
}

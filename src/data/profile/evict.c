/* Shrinks a profile. The stacks with the fewest samples lose their callers, or every frame. */
#include "data/profile/profile.h"
#include "model/rows.h"
#include "util/mem.h"

struct stack_eviction {
	enum eviction level;
	size_t nr_events;
	size_t to_keep; /* stacks come heaviest first */
	uint32_t marker;
	uint32_t frames[2];
	uint64_t samples;
};

static uint64_t samples_of(const struct stack *stack, size_t nr_events)
{
	uint64_t samples = 0;

	for (size_t i = 0; i < nr_events; i++)
		samples += stack->counts[i].samples;
	return samples;
}

static int most_samples_first(const void *left, const void *right, void *nr_events)
{
	return COMPARE(samples_of(*(struct stack *const *)right, *(size_t *)nr_events),
		       samples_of(*(struct stack *const *)left, *(size_t *)nr_events));
}

static bool evict_stack(struct stack *stack, const void *context)
{
	struct stack_eviction *eviction = (struct stack_eviction *)context;

	if (eviction->to_keep || (eviction->level == EVICT_DETAILS && stack->depth <= 2)) {
		eviction->to_keep -= eviction->to_keep > 0;
		return true;
	}
	if (stack->frames[stack->depth - 1] != eviction->marker)
		eviction->samples += samples_of(stack, eviction->nr_events);
	eviction->frames[0] = stack->frames[0];
	eviction->frames[1] = eviction->marker;
	if (eviction->level == EVICT_ALL) {
		struct stack blank = stack_blank();

		blank.comm = ROW_OVERFLOW;
		blank.state = stack->state;
		blank.counts = stack->counts;
		*stack = blank;
	}
	stack->frames = eviction->frames + (eviction->level == EVICT_ALL);
	stack->depth = eviction->level == EVICT_ALL ? 1 : 2;
	return true;
}

static uint64_t evict_beyond(struct profile **profile, size_t kept_bytes, enum eviction level)
{
	struct stack_eviction eviction = { .level = level,
					   .nr_events = (*profile)->events.count,
					   .marker = profile_add_marker(*profile, ROW_OVERFLOW) };

	profile_order_stacks(*profile, most_samples_first, &eviction.nr_events);
	eviction.to_keep = profile_stacks_within(*profile, kept_bytes);
	profile_adapt(profile, evict_stack, &eviction);
	return eviction.samples;
}

uint64_t profile_evict_to(struct profile **profile, size_t target_bytes)
{
	uint64_t samples = 0;

	for (enum eviction level = 0; level < EVICTIONS && profile_bytes(*profile) > target_bytes;
	     level++)
		samples += evict_beyond(profile, target_bytes * 2 / 3, level);
	return samples;
}

uint64_t profile_evict(struct profile **profile, size_t max_bytes)
{
	return profile_bytes(*profile) > max_bytes
		       ? profile_evict_to(profile, eviction_target(max_bytes))
		       : 0;
}

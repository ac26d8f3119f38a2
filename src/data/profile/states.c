#include "data/profile/states.h"

#include "model/missing.h"
#include "util/mem.h"
#include "util/text.h"

static bool is_off_cpu(const struct perf_event *event)
{
	return strcmp(event->name, EVENT_OFF_CPU) == 0;
}

static bool is_cpu_time(const struct perf_event *event)
{
	return perf_event_is_clock(event) && !is_off_cpu(event);
}

/* Returns the number of events if none matches. */
static size_t find_event(const struct profile *profile, bool (*matches)(const struct perf_event *))
{
	size_t index = 0;

	while (index < profile->events.count && !matches(&profile->events.at[index]))
		index++;
	return index;
}

size_t profile_time_event(const struct profile *profile, enum task_state state)
{
	return find_event(profile, state == STATE_RUNNING ? is_cpu_time : perf_event_has_sleeps);
}

unsigned int profile_states(const struct profile *profile)
{
	unsigned int states = 0;

	array_for_each(event, profile->events.at, profile->events.count)
		states |= (is_off_cpu(event) ? 0 : STATE(RUNNING)) |
			  (perf_event_has_sleeps(event) ? STATES_OFF_CPU : 0);
	return states;
}

unsigned int profile_missing_states(const struct profile *profile, unsigned int states)
{
	unsigned int lacking = states & ~(profile ? profile_states(profile) : 0);

	if (states == STATES_ALL)
		return MISSING_IF(!profile || lacking ||
					  find_event(profile, is_cpu_time) == profile->events.count,
				  NO_WALL_STACKS);
	return MISSING_IF(lacking, states & STATE(RUNNING) ? NO_PROFILE : NO_OFF_CPU_STACKS);
}

bool frame_is_woken_by(const struct frame *frame)
{
	return !frame->object && text_starts_with(frame->name, FRAME_WOKEN_BY);
}

struct choice {
	const struct profile *from;
	struct profile *into;
	const struct sampling *sampling;
	size_t sources[STATES][MAX_PERF_EVENTS]; /* for each new event, the one that it copies */
	struct count counts[MAX_PERF_EVENTS];
};

void stack_drop_waker(const struct profile *profile, struct stack *stack)
{
	for (uint32_t i = 0; i + 1 < stack->depth; i++) {
		if (frame_is_woken_by(stack_frame(profile, stack, i))) {
			stack->frames += i + 1;
			stack->depth -= i + 1;
			return;
		}
	}
}

static bool choose_stack(struct stack *stack, const void *context)
{
	struct choice *choice = (struct choice *)context;

	if (!(sampled_states(choice->sampling) & STATE_BIT(stack->state)))
		return false;
	for (size_t i = 0; i < choice->into->events.count; i++)
		choice->counts[i] = stack->counts[choice->sources[stack->state][i]];
	stack->counts = choice->counts;
	if (!choice->sampling->wakers)
		stack_drop_waker(choice->from, stack);
	return true;
}

static void choose_sampled_events(struct choice *choice)
{
	const struct perf_events *all = &choice->from->events;
	struct perf_events *chosen = &choice->into->events;

	for (size_t i = 0; i < all->count; i++) {
		struct perf_event event = all->at[i];

		if (is_off_cpu(&event))
			continue;
		if (perf_event_has_sleeps(&event))
			snprintf(event.name, sizeof(event.name), "cpu-clock");
		event.leader -= MIN(event.leader, i - chosen->count);
		choice->sources[STATE_RUNNING][chosen->count] = i;
		chosen->at[chosen->count++] = event;
	}
}

static void choose_time(struct choice *choice)
{
	struct perf_event *event = choice->into->events.at;

	choice->into->events.count = 1;
	*event = perf_event_off_cpu();
	choice->sources[STATE_WAITING][0] = choice->sources[STATE_ASLEEP][0] =
		find_event(choice->from, perf_event_has_sleeps);
	if (!(choice->sampling->states & STATE(RUNNING)))
		return;
	choice->sources[STATE_RUNNING][0] = find_event(choice->from, is_cpu_time);
	*event = choice->from->events.at[choice->sources[STATE_RUNNING][0]];
	event->leader = 0;
	snprintf(event->name, sizeof(event->name), EVENT_WALL);
}

struct cut {
	const struct profile *from;
	struct profile *into;
	uint32_t index;
};

static bool cut_to_one_frame(struct stack *stack, void *context)
{
	struct cut *cut = context;
	struct frame frame = *stack_frame(cut->from, stack, 0);
	autofree char *label = NULL;

	for (uint32_t i = 0; i < stack->depth && !label; i++) {
		if (!stack_frame(cut->from, stack, i)->runtime)
			continue;
		frame = *stack_frame(cut->from, stack, i);
		frame.name = label = frame_label(&frame, true);
	}
	cut->index = profile_add_frame(cut->into, &frame);
	stack->frames = &cut->index;
	stack->depth = 1;
	return true;
}

static void keep_one_frame(struct profile **profile)
{
	struct cut cut = { .from = *profile, .into = profile_like(*profile) };

	cut.into->chains = false;
	profile_convert(cut.into, *profile, cut_to_one_frame, &cut);
	*profile = cut.into;
}

void profile_choose_states(struct profile **profile, const struct sampling *sampling)
{
	struct choice choice = { *profile, .sampling = sampling };

	if (sampling->keeps_events || !(profile_states(*profile) & STATES_OFF_CPU))
		return;
	choice.into = profile_like(*profile);
	choice.into->events.count = 0;
	if (sampling->states & STATES_OFF_CPU)
		choose_time(&choice);
	else
		choose_sampled_events(&choice);
	profile_adapt_into(choice.into, *profile, choose_stack, &choice);
	*profile = choice.into;
	if (sampling->states == STATE(ASLEEP) && (*profile)->chains &&
	    (!sampling->chains || sampling->one_frame))
		keep_one_frame(profile);
}

#include "model/diff.h"

#include "data/profile/profile.h"
#include "model/section.h"

#include <string.h>

static const struct change_kind kind = { "profile",	    10,	      "Sampled",
					 "FUNCTION",	    "object", .of_joint = "  in ",
					 .label = "sampled" };

/* Idle time falls by as much as busy time rises, so a total that included it would not change. */
static bool is_busy(struct stack *stack, const void *unused)
{
	return stack->context ? stack->class != CLASS_NONE : stack->task.id.tid != 0;
}

/* Sets a bit for each event of each side that is compared. */
static void pair_events(struct diff *diff, unsigned int paired[SIDES])
{
	struct perf_events *before = &diff->sides[SIDE_BEFORE]->profile->events;
	const struct perf_events *after = &diff->sides[SIDE_AFTER]->profile->events;

	for (size_t i = 0; i < after->count && (diff->every_event || !diff->event); i++) {
		const char *name = after->at[i].name;
		size_t match = 0;

		while (match < before->count &&
		       ((paired[SIDE_BEFORE] >> match & 1) ||
			!perf_event_names_match(before->at[match].name, name)))
			match++;
		if (match == before->count)
			continue;
		memcpy(before->at[match].name, name, EVENT_NAME_SIZE);
		paired[SIDE_BEFORE] |= 1U << match;
		paired[SIDE_AFTER] |= 1U << i;
		diff->event = diff->event ?: name;
	}
}

static void list_left_out(struct left_out *left_out, const struct profile *profile,
			  unsigned int paired)
{
	for (size_t i = 0; profile && i < profile->events.count; i++) {
		if (!(paired >> i & 1))
			left_out->names[left_out->count++] = profile->events.at[i].name;
	}
}

/* The profile must have the event that is compared. */
static void add_functions(struct diff *diff, enum side side, const char *event_name)
{
	const struct profile *profile = diff->sides[side]->profile;
	struct changes *changes = diff_table(diff, &kind);
	size_t event = 0;

	while (strcmp(profile->events.at[event].name, event_name) != 0)
		event++;
	changes->event = event_name;
	changes->is_time = perf_event_is_clock(&profile->events.at[event]);
	pointers_for_each(stack, profile->stacks, profile->nr_stacks) {
		const struct frame *leaf = stack_frame(profile, stack, 0);

		if (stack->counts[event].samples)
			diff_add(changes, side,
				 (struct change){ .name = leaf->name,
						  .of = leaf->object ? basename(leaf->object)
								     : NULL },
				 stack->counts[event].period);
	}
}

/* It also drops the idle samples, and renames each paired event to its name on the second side. */
void profile_diff(struct diff *diff)
{
	unsigned int paired[SIDES] = { 0 };

	if (diff->sides[SIDE_BEFORE]->profile && diff->sides[SIDE_AFTER]->profile) {
		for (enum side side = 0; side < SIDES; side++)
			profile_adapt(&diff->sides[side]->profile, is_busy, NULL);
		pair_events(diff, paired);
		for (enum side side = 0; diff->event && side < SIDES; side++)
			add_functions(diff, side, diff->event);
	}
	for (enum side side = 0; side < SIDES; side++)
		list_left_out(&diff->left_out[side], diff->sides[side]->profile, paired[side]);
}

#include "model/diff.h"

#include "model/group.h"
#include "util/mem.h"
#include "util/text.h"

#include <string.h>

const char *change_kind_name(enum change_kind kind)
{
	static const char *const names[CHANGE_KINDS] = { "profile", "cpus",	   "work",
							 "tasks",   "latency_p50", "latency_p99",
							 "blame" };

	return names[kind];
}

int64_t change_delta(const struct change *change)
{
	return (int64_t)(change->values[SIDE_AFTER] - change->values[SIDE_BEFORE]);
}

const char *change_status(const struct change *change)
{
	if (change->present[SIDE_BEFORE] == change->present[SIDE_AFTER])
		return NULL;
	return change->present[SIDE_AFTER] ? "appeared" : "vanished";
}

void change_add(struct change *into, const struct change *from)
{
	for (enum side side = 0; side < SIDES; side++) {
		into->values[side] += from->values[side];
		into->present[side] |= from->present[side];
	}
}

static void note(struct changes *changes, enum side side, struct change keys, uint64_t value)
{
	keys.name = keys.name ?: ROW_UNKNOWN;
	keys.values[side] = value;
	keys.present[side] = true;
	*array_push(changes->at, changes->count, changes->capacity) = keys;
}

static struct change keys_of(const struct row *row)
{
	return (struct change){ .class = class_name(row->class), .name = row_label(row) };
}

bool diff_lacks_self(const struct diff *diff)
{
	return measured_is_missing(&diff->sides[SIDE_BEFORE]->measured, MISSING_SWITCHES) ||
	       measured_is_missing(&diff->sides[SIDE_AFTER]->measured, MISSING_SWITCHES);
}

static uint64_t time_of(const struct diff *diff, const struct row *row)
{
	if (row->class == CLASS_WORKQUEUE && diff_lacks_self(diff))
		return row->runtime ? row->runtime->total_ns : 0;
	return row->cpu_ns;
}

static void note_rows(struct diff *diff, enum side side, unsigned int runtime, unsigned int latency)
{
	const struct snapshot *snapshot = diff->sides[side];

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		const struct row *row = &snapshot->rows[i];

		if ((runtime & CLASS_BIT(row->class)) && time_of(diff, row))
			note(&diff->kinds[row->class == CLASS_TASK ? CHANGE_TASK : CHANGE_WORK],
			     side, keys_of(row), time_of(diff, row));
		if (!(latency & CLASS_BIT(row->class)) || !row->latency ||
		    !stats_hist_is_whole(row->latency))
			continue;
		note(&diff->kinds[CHANGE_P50], side, keys_of(row),
		     stats_percentile(row->latency, 500));
		note(&diff->kinds[CHANGE_P99], side, keys_of(row),
		     stats_percentile(row->latency, 990));
	}
}

static void note_cpus(struct diff *diff, enum side side)
{
	for (enum cpu_part part = 0; part < CPU_PARTS; part++) {
		if (!measured_has_part(&diff->sides[SIDE_BEFORE]->measured, part) ||
		    !measured_has_part(&diff->sides[SIDE_AFTER]->measured, part))
			continue;
		diff->kinds[CHANGE_CPU].held = true;
		note(&diff->kinds[CHANGE_CPU], side,
		     (struct change){ .name = cpu_part_names[part] },
		     snapshot_part(diff->sides[side], part));
	}
}

static void note_blame(struct changes *changes, enum side side, const struct blame *blame)
{
	for (size_t i = 0; i < blame->nr_victims; i++) {
		const struct victim *victim = &blame->victims[i];

		for (size_t c = 0; c < victim->nr_culprits; c++) {
			struct change keys = keys_of(&victim->culprits[c]);

			keys.of = row_label(&victim->row);
			note(changes, side, keys, row_wait_ns(&victim->culprits[c]));
		}
	}
}

/* Idle time falls by just what other time rises, and would hide that. */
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

static void note_left_out(struct left_out *left_out, const struct profile *profile,
			  unsigned int paired)
{
	for (size_t i = 0; profile && i < profile->events.count; i++) {
		if (!(paired >> i & 1))
			left_out->names[left_out->count++] = profile->events.at[i].name;
	}
}

/* For a name that the profile has. */
static size_t event_index(const struct profile *profile, const char *name)
{
	size_t index = 0;

	while (strcmp(profile->events.at[index].name, name) != 0)
		index++;
	return index;
}

static void note_functions(struct changes *changes, enum side side, const struct profile *profile,
			   size_t event)
{
	for (size_t i = 0; i < profile->nr_stacks; i++) {
		const struct stack *stack = profile->stacks[i];
		const struct frame *leaf = stack_frame(profile, stack, 0);

		if (stack->counts[event].samples)
			note(changes, side,
			     (struct change){ .name = leaf->name,
					      .of = leaf->object ? basename(leaf->object) : NULL },
			     stack->counts[event].period);
	}
}

static void note_profiles(struct diff *diff, unsigned int paired[SIDES])
{
	struct changes *changes = &diff->kinds[CHANGE_FUNCTION];

	if (!diff->sides[SIDE_BEFORE]->profile || !diff->sides[SIDE_AFTER]->profile)
		return;
	for (enum side side = 0; side < SIDES; side++)
		profile_adapt(&diff->sides[side]->profile, is_busy, NULL);
	pair_events(diff, paired);
	changes->held = diff->event;
	for (enum side side = 0; diff->event && side < SIDES; side++) {
		const struct profile *profile = diff->sides[side]->profile;
		size_t event = event_index(profile, diff->event);

		changes->is_time = perf_event_is_clock(&profile->events.at[event]);
		note_functions(changes, side, profile, event);
	}
}

static int compare_keys(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return text_compare(a->class, b->class) ?: text_compare(a->name, b->name) ?: text_compare(a->of, b->of);
}

static uint64_t size_of(const struct change *change)
{
	const uint64_t *values = change->values;

	return MAX(values[SIDE_BEFORE], values[SIDE_AFTER]) -
	       MIN(values[SIDE_BEFORE], values[SIDE_AFTER]);
}

/* A percentile that only one side has did not change by its own size, so those come last. */
static int largest_first(const void *left, const void *right, void *changes)
{
	const struct change *a = left, *b = right;
	int order = ((struct changes *)changes)->adds_up
			    ? 0
			    : COMPARE(!change_status(b), !change_status(a));

	order = order ?: COMPARE(size_of(b), size_of(a));
	return order ?: COMPARE(change_delta(b), change_delta(a)) ?: compare_keys(a, b);
}

static void settle(struct changes *changes, double scale, bool has_idle)
{
	size_t kept = 0;

	mem_sort(changes->at, changes->count, sizeof(*changes->at), compare_keys);
	for (size_t i = 0; i < changes->count; i++) {
		if (kept && !compare_keys(&changes->at[kept - 1], &changes->at[i]))
			change_add(&changes->at[kept - 1], &changes->at[i]);
		else
			changes->at[kept++] = changes->at[i];
	}
	changes->count = kept;
	for (size_t i = 0; changes->adds_up && i < kept; i++) {
		struct change *change = &changes->at[i];

		change->values[SIDE_BEFORE] =
			MIN((long double)change->values[SIDE_BEFORE] * scale + 0.5L, INT64_MAX);
		if (!has_idle || strcmp(change->name, "idle") != 0)
			change_add(&changes->total, change);
	}
	if (kept)
		qsort_r(changes->at, kept, sizeof(*changes->at), largest_first, changes);
}

void diff_build(struct diff *diff)
{
	const struct snapshot *before = diff->sides[SIDE_BEFORE], *after = diff->sides[SIDE_AFTER];
	unsigned int runtime = before->measured.runtime & after->measured.runtime;
	unsigned int latency = before->measured.latency & after->measured.latency;
	struct changes *kinds = diff->kinds;
	unsigned int paired[SIDES] = { 0 };

	diff->scale = diff->scaled ? (double)snapshot_length(after) /
					     (double)MAX(snapshot_length(before), 1)
				   : 1;
	for (enum change_kind kind = 0; kind < CHANGE_KINDS; kind++)
		kinds[kind] =
			(struct changes){ .is_time = true,
					  .adds_up = kind != CHANGE_P50 && kind != CHANGE_P99 };
	kinds[CHANGE_WORK].held = runtime & CLASSES_WORK;
	kinds[CHANGE_TASK].held = runtime & CLASS_BIT(CLASS_TASK);
	kinds[CHANGE_P50].held = kinds[CHANGE_P99].held = latency;
	kinds[CHANGE_BLAME].held = before->blame && after->blame;
	note_profiles(diff, paired);
	for (enum side side = 0; side < SIDES; side++) {
		note_left_out(&diff->left_out[side], diff->sides[side]->profile, paired[side]);
		snapshot_group(diff->sides[side], BY(NAME));
		diff->sides[side]->lost[LOSS_TASK_IDS] = 0;
		note_rows(diff, side, runtime, latency);
		note_cpus(diff, side);
		if (before->blame && after->blame)
			note_blame(&kinds[CHANGE_BLAME], side,
				   side == SIDE_AFTER ? after->blame : before->blame);
	}
	for (enum change_kind kind = 0; kind < CHANGE_KINDS; kind++)
		settle(&kinds[kind], diff->scale, kind == CHANGE_CPU);
}

void diff_release(struct diff *diff)
{
	for (enum change_kind kind = 0; kind < CHANGE_KINDS; kind++)
		free(diff->kinds[kind].at);
	for (enum side side = 0; side < SIDES; side++)
		snapshot_free(diff->sides[side]);
}

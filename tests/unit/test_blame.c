/* Timelines against a plain log of every piece, and the merging, grouping and bounding of blame. */
#include "model/group.h"
#include "model/snapshot.h"
#include "shared/timeline.h"
#include "unit.h"
#include "util/mem.h"

#include <malloc.h>
#include <string.h>

#define OWNERS 40
#define SLICES 30000
#define WAITERS 6

struct world {
	struct kw_timeline line;
	struct kw_slice log[SLICES + 1];
	size_t count;
	uint64_t now;
};

struct waiter {
	uint64_t start;
	size_t ends_at; /* piece; 0 when it is not waiting */
	uint32_t mark;
};

static void add_slice(struct world *world, uint64_t owner)
{
	world->log[++world->count] = (struct kw_slice){ world->now, owner };
	timeline_end_slice(&world->line, world->now, owner, random_below(2),
			   random_below(2) ? KW_FOLD_MANY : KW_FOLD_FEW);
}

/* Returns the time that was left out. No holder may get more than its true share. */
static uint64_t check_segment(const struct world *world, struct kw_segment segment,
			      uint64_t open_holder)
{
	uint64_t truth[OWNERS] = { 0 }, missing = 0;
	struct kw_walk walk = { .segment = segment };
	int steps = 0;

	truth[open_holder] = segment_overlap(&segment, world->log[world->count].end, segment.end);
	for (size_t i = world->count; i && world->log[i].end > segment.start; i--)
		truth[world->log[i].owner] +=
			segment_overlap(&segment, world->log[i - 1].end, world->log[i].end);
	walk_begin(&walk, &world->line, open_holder);
	do {
		assert_true(walk.ns <= truth[walk.owner % OWNERS]);
		assert_true(steps++ <= KW_WALK_STEPS);
		truth[walk.owner % OWNERS] -= walk.ns;
	} while (walk_step(&walk, &world->line));
	for (int i = 0; i < OWNERS; i++)
		missing += truth[i];
	return missing;
}

/* Waiter 0 waits long, and the others for a few pieces. Returns the time left out of all waits. */
static uint64_t simulate(uint64_t owners, uint64_t short_wait, bool marks, bool gaps)
{
	struct world *world = mem_alloc(1, sizeof(*world));
	struct waiter waiters[WAITERS] = { 0 };
	uint64_t missing = 0;

	while (world->count < SLICES) {
		struct waiter *waiter = &waiters[random_below(WAITERS)];
		uint64_t owner = random_below(owners);

		world->now += random_duration(0, 16);
		if (!waiter->ends_at) {
			waiter->start = world->now;
			waiter->ends_at = world->count + 1 +
					  random_below(waiter == waiters ? SLICES / 3 : short_wait);
			waiter->mark = marks ? timeline_wait_begins(&world->line) : 0;
		} else if (waiter->ends_at <= world->count) {
			struct kw_segment segment = { waiter->start, world->now, 0, 0 };

			if (gaps) {
				segment.gap_start =
					segment.start + random_below(segment.end - segment.start);
				segment.gap_end = segment.gap_start +
						  random_below(segment.end - segment.gap_start);
			}
			timeline_wait_ends(&world->line, waiter->mark);
			missing += check_segment(world, segment, owner);
			waiter->ends_at = 0;
		}
		world->now += random_duration(0, 16);
		add_slice(world, owner);
	}
	free(world);
	return missing;
}

static void waits_of_any_length_are_split_exactly(void **state)
{
	random_seed(7);
	for (uint64_t owners = 1; owners <= OWNERS; owners += 3)
		assert_int_equal(simulate(owners, 100, true, false), 0);
}

static void what_cannot_be_split_is_left_out_and_never_guessed(void **state)
{
	random_seed(8);
	assert_true(simulate(5, 100, false, false) > 0);
	assert_true(simulate(5, 100, true, true) > 0);
	assert_true(simulate(OWNERS, 2000, true, false) > 0);
}

static struct row random_task(uint64_t ns, uint64_t start)
{
	static const char *const names[] = { "a", "b", "c" };
	struct row row = row_blank(CLASS_TASK);

	row.task.id.tid = 1 + (int)random_below(300);
	row.task.id.pid = 1 + row.task.id.tid / 4;
	row.name = row.task.process = names[row.task.id.tid % 3];
	row.exited = row.task.id.tid > 5;
	row.latency = mem_alloc(1, sizeof(*row.latency));
	*row.latency = (struct stats){ 1, ns, .max_ns = ns, .max_start_ns = start };
	return row;
}

/* One wait of one victim. Returns its length. */
static uint64_t add_wait(struct blame *blame, uint64_t start)
{
	uint64_t ns = random_duration(10, 24), left = ns;
	struct row row = random_task(ns, start);

	blame_add_victim(blame, &row, 0);
	while (left) {
		row = random_task(1 + random_below(left), start);
		row.in_worst_ns = row.latency->total_ns;
		left -= row.in_worst_ns;
		blame_add_culprit(blame, &row);
	}
	return ns;
}

static void assert_adds_up(const struct blame *blame, uint64_t all)
{
	for (const struct victim *victim = blame->victims;
	     victim < blame->victims + blame->nr_victims; victim++) {
		uint64_t delay = 0, worst = 0;

		for (size_t i = 0; i < victim->nr_culprits; i++) {
			delay += victim->culprits[i].latency->total_ns;
			worst += victim->culprits[i].in_worst_ns;
		}
		assert_int_equal(delay, victim->row.latency->total_ns);
		assert_int_equal(worst, victim->row.latency->max_ns);
		all -= delay;
	}
	assert_int_equal(all, 0);
}

static void culprits_add_up_through_merging_bounding_and_grouping(void **state)
{
	static const unsigned int groupings[] = { BY(THREAD), BY(PROCESS), BY(COMM), BY(CGROUP) };

	random_seed(9);
	for (size_t round = 0; round < ARRAY_SIZE(groupings); round++) {
		struct snapshot *sum = snapshot_new();
		uint64_t all = 0;

		for (uint64_t window = 0; window < 40; window++) {
			struct snapshot *part = snapshot_new();

			part->blame = blame_like(&(struct blame){ 0 });
			for (uint64_t wait = 0; wait < 20; wait++)
				all += add_wait(part->blame, 20 * window + wait);
			snapshot_merge(sum, part);
			snapshot_free(part);
			snapshot_compact(sum, 1000, NULL);
			assert_true(sum->blame->nr_rows < 1400);
		}
		assert_true(sum->lost[LOSS_TASK_IDS] > 0);
		snapshot_group(sum, groupings[round]);
		assert_adds_up(sum->blame, all);
		snapshot_free(sum);
	}
}

static void coalesced_culprits_take_no_more_memory_than_is_counted(void **state)
{
	struct snapshot *window =
		mem_new(struct snapshot, .blame = blame_like(&(struct blame){ 0 }));
	size_t allocated = 0;

	random_seed(9);
	for (uint64_t start = 1; start <= 5000; start++)
		add_wait(window->blame, start);
	snapshot_group(window, BY(COMM));
	array_for_each(victim, window->blame->victims, window->blame->nr_victims)
		allocated += malloc_usable_size(victim->culprits);
	assert_in_range(allocated, 1, snapshot_size(window).bytes);
	snapshot_free(window);
}

static void the_size_of_trace_events_includes_their_culprits(void **state)
{
	struct events *events = NULL;
	struct snapshot *batch;
	size_t allocated = 0;

	for (size_t count = 1; count <= 32; count++) {
		struct trace_event event = { .culprits = mem_alloc(count, sizeof(struct row)),
					     .nr_culprits = count };

		allocated += malloc_usable_size(event.culprits);
		events_add(&events, &event);
	}
	batch = events_batch(events);
	assert_in_range(snapshot_size(batch).bytes, allocated, 2 * allocated);
	snapshot_free(batch);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(waits_of_any_length_are_split_exactly),
		cmocka_unit_test(what_cannot_be_split_is_left_out_and_never_guessed),
		cmocka_unit_test(culprits_add_up_through_merging_bounding_and_grouping),
		cmocka_unit_test(coalesced_culprits_take_no_more_memory_than_is_counted),
		cmocka_unit_test(the_size_of_trace_events_includes_their_culprits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "view/page/axis.h"

#include "model/sum.h"
#include "view/why/report.h"

/* The open bucket is cut to this many rows of each kind when it has far more. */
#define MAX_OPEN_ROWS 1024
#define MAX_OPEN_CELLS (8 * PAGE_TABLES * MAX_OPEN_ROWS)

/* No window of another host comes this late. */
#define OPEN_SLEEP_EXPIRY_NS (600 * NS_PER_S)

struct time_axis *axis_new(const struct view *view)
{
	struct time_axis *axis = mem_alloc(1, sizeof(*axis));

	axis->store.target = filter_picks_tasks(view->filter) ? view->filter : NULL;
	axis->store.has_processes = view->why.command || view->why.recorded;
	axis->store.several_hosts = view->several_hosts;
	axis->clock = snapshot_new();
	return axis;
}

void axis_free(struct time_axis *axis)
{
	array_for_each(bucket, axis->buckets, axis->count)
		bucket_release(&axis->store, bucket);
	stack_table_release(&axis->store.stacks);
	open_sleeps_expire(&axis->open_sleeps, UINT64_MAX);
	snapshot_free(axis->clock);
	ids_free(&axis->command.pids);
	free(axis);
}

static void find_command(struct time_axis *axis, const struct why_style *style,
			 const struct snapshot *window)
{
	const struct row *first = why_style_find_command(style, window);
	struct filter *command = &axis->command;

	if (!first)
		return;
	command->tree = true;
	*array_push(command->pids.ranges, command->pids.count) =
		(struct id_range){ first->task.id.pid, first->task.id.pid };
	axis->store.target = command;
}

/* Returns what moves the window to the first one's clock, as sum_add() will for the report. */
static uint64_t advance_clock(struct time_axis *axis, const struct snapshot *window)
{
	struct snapshot time = { .host = window->host,
				 .boot = window->boot,
				 .wall_ns = window->wall_ns,
				 .gaps_ns = window->gaps_ns };
	uint64_t shift_ns = axis->nr_windows ? sum_clock_shift(axis->clock, window) : 0;

	time.start_ns = window->start_ns + shift_ns;
	time.end_ns = window->end_ns + shift_ns;
	snapshot_append_window(axis->clock, &time);
	return shift_ns;
}

/* Windows cannot be divided, so one belongs where its midpoint is. */
static bool belongs_in(const struct time_axis *axis, const struct bucket *bucket, uint64_t start_ns,
		       uint64_t end_ns)
{
	return start_ns + (end_ns - start_ns) / 2 <
	       MAX(bucket->end_ns, bucket->start_ns + axis->bucket_ns);
}

static void merge_neighbours(struct time_axis *axis)
{
	struct bucket *last = axis->buckets;

	array_for_each(bucket, axis->buckets + 1, axis->count - 1) {
		if (belongs_in(axis, last, bucket->start_ns, bucket->end_ns)) {
			bucket_merge(last, bucket);
			cells_cut(&axis->store.rows, &last->cells, MAX_BUCKET_ROWS);
		} else {
			*++last = *bucket;
		}
	}
	axis->count = last + 1 - axis->buckets;
}

static void make_room(struct time_axis *axis)
{
	uint64_t length_ns = 0;

	array_for_each(bucket, axis->buckets, axis->count)
		length_ns += bucket->length_ns;
	axis->bucket_ns = axis->bucket_ns ?: MAX(length_ns / axis->count, 1U);
	while (axis->count == MAX_BUCKETS) {
		axis->bucket_ns = MIN(axis->bucket_ns, UINT64_MAX / 4) * 2;
		merge_neighbours(axis);
	}
}

static struct bucket *bucket_for(struct time_axis *axis, uint64_t start_ns, uint64_t end_ns)
{
	struct bucket *last = axis->count ? &axis->buckets[axis->count - 1] : NULL;

	if (last && belongs_in(axis, last, start_ns, end_ns))
		return last;
	if (last) {
		cells_cut(&axis->store.rows, &last->cells, MAX_BUCKET_ROWS);
		flame_samples_coalesce(&last->samples);
		open_sleeps_expire(&axis->open_sleeps,
				   last->start_ns - MIN(last->start_ns, OPEN_SLEEP_EXPIRY_NS));
	}
	if (axis->count == MAX_BUCKETS) {
		make_room(axis);
		return bucket_for(axis, start_ns, end_ns);
	}
	axis->buckets[axis->count] = (struct bucket){ 0 };
	return &axis->buckets[axis->count++];
}

static void bound_stacks(struct time_axis *axis)
{
	struct flame_samples *lists[MAX_BUCKETS];
	struct flame_data data = { &axis->store.stacks, lists, axis->count };

	for (size_t i = 0; i < axis->count; i++)
		lists[i] = &axis->buckets[i].samples;
	if (flame_data_estimate(&data) > 2 * (size_t)MAX_AXIS_STACK_BYTES)
		flame_data_fit(&data, MAX_AXIS_STACK_BYTES);
}

void axis_add(struct time_axis *axis, const struct view *view, const struct snapshot *window)
{
	uint64_t shift_ns = advance_clock(axis, window);
	struct bucket *bucket =
		bucket_for(axis, window->start_ns + shift_ns, window->end_ns + shift_ns);

	if (view->why.recorded && !axis->store.target)
		find_command(axis, &view->why, window);
	bucket_add(&axis->store, bucket, window, shift_ns, &axis->open_sleeps);
	axis->nr_windows++;
	if (bucket->cells.count > MAX_OPEN_CELLS)
		cells_cut(&axis->store.rows, &bucket->cells, MAX_OPEN_ROWS);
	bound_stacks(axis);
}

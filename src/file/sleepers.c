#include "file/sleepers.h"

#include "data/sleeps/sleeps.h"
#include "data/tasks/tasks.h"
#include "util/hash.h"
#include "util/text.h"

struct sleeper {
	UT_hash_handle hh;
	struct task_id id;
	struct row task;
	struct row sleep;	   /* without its stats; blank if the sleeps were not read */
	const struct stack *stack; /* or NULL */
	bool is_irregular;	   /* restore() would not give its sleeps or its stacks */
	bool is_in_next;	   /* the next window has a row for it */
	bool is_omitted;
};

static struct sleeper *find(const struct sleepers *sleepers, const struct task *task)
{
	return hash_find(sleepers->table, &task->id, sizeof(task->id));
}

static bool slept_through(const struct row *task, uint64_t length_ns)
{
	const struct wall_split asleep = { .lifetime_ns = length_ns, .asleep_ns = length_ns };

	return task_has_id(&task->task) && !memcmp(&task->wall, &asleep, sizeof(asleep)) &&
	       !task->exited && !task->latency && !task->runtime_ns && !task->cpu_ns &&
	       !task->stolen_ns && !task->slices && !task->waiting_ns;
}

static void add_sleep(struct sleepers *sleepers, const struct snapshot *window,
		      const struct row *row)
{
	struct sleeper *sleeper = find(sleepers, &row->task);
	const struct stats *stats = row->latency;

	if (!sleeper)
		return;
	sleeper->is_irregular |= sleeper->sleep.class || !row->sleep.open || stats->count != 1 ||
				 stats->total_ns != snapshot_length(window) ||
				 stats->max_ns != stats->total_ns ||
				 stats->max_start_ns != window->start_ns;
	sleeper->sleep = *row;
	sleeper->sleep.latency = NULL;
	row_pool_strings(&sleeper->sleep, &sleepers->names);
}

/* The stack of an open sleep is counted once in each interval, under one of the events. */
static struct count count_in(const struct snapshot *window, struct count before)
{
	return before.period ? (struct count){ window->intervals ?: 1, snapshot_length(window) }
			     : (struct count){ 0 };
}

static void add_stack(struct sleepers *sleepers, const struct snapshot *window,
		      const struct stack *stack)
{
	struct sleeper *sleeper = find(sleepers, &stack->task);

	sleeper->is_irregular |= sleeper->stack != NULL;
	sleeper->stack = stack;
	array_for_each(count, stack->counts, sleepers->profile->events.count) {
		struct count regular = count_in(window, *count);

		sleeper->is_irregular |= memcmp(count, &regular, sizeof(regular)) != 0;
	}
}

static bool is_of_sleeper(struct stack *stack, const void *sleepers)
{
	return find(sleepers, &stack->task);
}

static struct sleepers collect(const struct snapshot *window)
{
	struct sleepers sleepers = { .end_ns = window->end_ns };

	for_each_row(row, snapshot_tasks(window)) {
		struct sleeper *sleeper;

		if (!slept_through(row, snapshot_length(window)))
			continue;
		sleeper = hash_get(sleepers.table, id, &row->task.id, sizeof(row->task.id));
		sleeper->task = *row;
		row_pool_strings(&sleeper->task, &sleepers.names);
	}
	for_each_row(row, snapshot_sleeps(window))
		add_sleep(&sleepers, window, row);
	if (!window->profile)
		return sleepers;
	sleepers.profile = profile_select(window->profile, is_of_sleeper, &sleepers);
	pointers_for_each(stack, sleepers.profile->stacks, sleepers.profile->nr_stacks)
		add_stack(&sleepers, window, stack);
	return sleepers;
}

/* Returns how many of the last window's sleepers have no row in this one. */
static size_t mark_present(struct sleepers *last, const struct snapshot *window)
{
	size_t absent = HASH_COUNT(last->table);

	for_each_row(row, snapshot_tasks(window)) {
		struct sleeper *sleeper = find(last, &row->task);

		if (sleeper && !sleeper->is_in_next) {
			sleeper->is_in_next = true;
			absent--;
		}
	}
	return absent;
}

static bool tasks_equal(const struct task *a, const struct task *b)
{
	return !task_compare(a, b) && a->ppid == b->ppid && !text_compare(a->process, b->process) &&
	       !text_compare(a->cmdline, b->cmdline) && !text_compare(a->ancestors, b->ancestors) &&
	       !text_compare(a->cgroup.container, b->cgroup.container) &&
	       !text_compare(a->cgroup.pod, b->cgroup.pod);
}

static bool rows_equal(const struct row *a, const struct row *b)
{
	return a->class == b->class && a->cpu == b->cpu && !text_compare(a->name, b->name) &&
	       tasks_equal(&a->task, &b->task) && !sleep_compare(&a->sleep, &b->sleep);
}

static bool frames_equal(const struct frame *a, const struct frame *b)
{
	return a->offset == b->offset && !text_compare(a->name, b->name) &&
	       !text_compare(a->object, b->object) && !text_compare(a->srcline, b->srcline);
}

static bool stacks_equal(const struct profile *of_a, const struct stack *a,
			 const struct profile *of_b, const struct stack *b)
{
	bool equal;

	if (!a || !b)
		return a == b;
	equal = a->depth == b->depth && a->cpu == b->cpu && a->state == b->state &&
		a->kind == b->kind && a->resource == b->resource &&
		!text_compare(a->comm, b->comm) && !text_compare(a->context, b->context) &&
		!text_compare(a->call, b->call) && tasks_equal(&a->task, &b->task);
	for (size_t i = 0; equal && i < of_a->events.count; i++)
		equal = !a->counts[i].period == !b->counts[i].period;
	for (size_t i = 0; equal && i < a->depth; i++)
		equal = frames_equal(stack_frame(of_a, a, i), stack_frame(of_b, b, i));
	return equal;
}

static unsigned int mark_omitted(const struct sleepers *last, struct sleepers *now)
{
	unsigned int count = 0;

	hash_for_each(sleeper, now->table) {
		const struct sleeper *before = find(last, &sleeper->task.task);

		sleeper->is_omitted =
			before && !before->is_irregular && !sleeper->is_irregular &&
			rows_equal(&before->task, &sleeper->task) &&
			rows_equal(&before->sleep, &sleeper->sleep) &&
			stacks_equal(last->profile, before->stack, now->profile, sleeper->stack);
		count += sleeper->is_omitted;
	}
	return count;
}

static bool is_written(const struct sleepers *sleepers, const struct task *task)
{
	const struct sleeper *sleeper = find(sleepers, task);

	return !sleeper || !sleeper->is_omitted;
}

static bool row_is_written(const struct row *row, const void *sleepers)
{
	return is_written(sleepers, &row->task);
}

static bool stack_is_written(struct stack *stack, const void *sleepers)
{
	return is_written(sleepers, &stack->task);
}

/* A reader restores every sleeper that has no row, so none is omitted if one has vanished. */
struct snapshot *sleepers_omit(struct sleepers *last, const struct snapshot *window)
{
	struct snapshot *copy = snapshot_copy(window, ALL_SECTIONS & ~SECTION(PROFILE));
	struct sleepers now = collect(window);

	copy->intervals = window->intervals ?: 1;
	if (last->end_ns == window->start_ns && !mark_present(last, window))
		copy->omitted_sleepers = mark_omitted(last, &now);
	if (copy->omitted_sleepers) {
		rows_keep(task_rows(copy), row_is_written, &now);
		rows_keep(sleep_rows(copy), row_is_written, &now);
	}
	if (window->profile)
		copy->profile = profile_select(window->profile, stack_is_written, &now);
	sleepers_release(last);
	*last = now;
	return copy;
}

static void restore_rows(const struct sleeper *sleeper, struct snapshot *window)
{
	struct row task = sleeper->task, sleep = sleeper->sleep;

	task.wall.lifetime_ns = task.wall.asleep_ns = snapshot_length(window);
	rows_add(task_rows(window), &task);
	if (!sleep.class)
		return;
	sleep.latency = sleep_stats(window->start_ns, snapshot_length(window));
	rows_add(sleep_rows(window), &sleep);
}

static bool stack_is_absent(struct stack *stack, const void *last)
{
	return !find(last, &stack->task)->is_in_next;
}

static void restore_stacks(const struct sleepers *last, struct snapshot *window)
{
	struct profile *absent = profile_select(last->profile, stack_is_absent, last);

	pointers_for_each(stack, absent->stacks, absent->nr_stacks) {
		array_for_each(count, stack->counts, absent->events.count)
			*count = count_in(window, *count);
	}
	profile_merge(window->profile, absent);
	profile_free(absent);
}

static bool can_restore(struct sleepers *last, const struct snapshot *window)
{
	return last->end_ns == window->start_ns &&
	       mark_present(last, window) == window->omitted_sleepers &&
	       (last->profile ? last->profile->events.count : 0) ==
		       (window->profile ? window->profile->events.count : 0);
}

void sleepers_restore(struct sleepers *last, struct snapshot *window)
{
	if (window->omitted_sleepers && can_restore(last, window)) {
		hash_for_each(sleeper, last->table) {
			if (!sleeper->is_in_next)
				restore_rows(sleeper, window);
		}
		if (last->profile)
			restore_stacks(last, window);
	} else if (window->omitted_sleepers) {
		window->lost[LOSS_UNEVEN]++;
	}
	sleepers_release(last);
	if (window->intervals)
		*last = collect(window);
	window->intervals = window->omitted_sleepers = 0;
}

void sleepers_release(struct sleepers *sleepers)
{
	hash_free(sleepers->table, free);
	names_free(&sleepers->names);
	profile_free(sleepers->profile);
	*sleepers = (struct sleepers){ 0 };
}

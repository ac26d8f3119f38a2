/* The `profile` member of a window. */
#include "util/mem.h"
#include "json/decode_parts.h"
#include "json/encode_profile.h"

#include <linux/perf_event.h>
#include <stdio.h>

/* Equal frames become one, so their numbers change. */
struct numbering {
	uint32_t *frames;
	size_t count;
	size_t capacity;
};

struct frame decode_frame(struct scan *scan)
{
	struct frame frame = { .name = ROW_UNKNOWN };

	scan_members(scan, key) {
		if (word_is(key, "name"))
			frame.name = scan_text(scan);
		else if (word_is(key, "object"))
			frame.object = scan_text(scan);
		else if (word_is(key, "build_id"))
			frame.build_id = scan_text(scan);
		else if (word_is(key, "offset"))
			frame.offset = strtoull(scan_text(scan), NULL, 16);
		else if (word_is(key, "srcline"))
			frame.srcline = scan_text(scan);
		else if (word_is(key, "kernel"))
			frame.kind = scan_bool(scan) ? FRAME_KERNEL : FRAME_NATIVE;
		else
			scan_skip(scan);
	}
	return frame;
}

static void decode_names(struct scan *scan, struct perf_events *events)
{
	events->count = 0;
	scan_elements(scan) {
		const char *name = scan_text(scan);

		if (events->count == MAX_PERF_EVENTS)
			scan_fail(scan, "a profile has too many events");
		else
			snprintf(events->at[events->count++].name, sizeof(events->at->name), "%s",
				 name);
	}
}

static void decode_rate(struct scan *scan, struct perf_event *event)
{
	scan_members(scan, key) {
		if (word_is(key, "period"))
			event->period = scan_number(scan);
		else if (word_is(key, "frequency"))
			event->frequency = scan_number(scan);
		else if (word_is(key, "leader"))
			event->leader = scan_id(scan);
		else if (word_is(key, "clock"))
			event->type = scan_bool(scan) ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE;
		else
			scan_skip(scan);
	}
	_Static_assert(PERF_COUNT_SW_CPU_CLOCK == 0, "a software event with no config is a clock");
}

static void decode_rates(struct scan *scan, struct perf_events *events)
{
	size_t index = 0;

	scan_elements(scan)
		decode_rate(scan, &events->at[index++ % MAX_PERF_EVENTS]);
}

static void decode_frame_numbers(struct scan *scan, const struct numbering *numbering,
				 uint32_t frames[MAX_FRAMES], uint32_t *depth)
{
	scan_elements(scan) {
		uint64_t number = scan_number(scan);

		if (number >= numbering->count || *depth == MAX_FRAMES)
			scan_fail(scan, "a stack is too deep, or has a frame that is not listed");
		else
			frames[(*depth)++] = numbering->frames[number];
	}
}

static void decode_counts(struct scan *scan, struct count counts[MAX_PERF_EVENTS], bool periods)
{
	size_t index = 0;

	scan_elements(scan) {
		struct count *count = &counts[index++ % MAX_PERF_EVENTS];

		*(periods ? &count->period : &count->samples) = scan_number(scan);
	}
}

static void take_keys(struct stack *stack, const struct row *task)
{
	stack->comm = task->name ?: ROW_UNKNOWN;
	stack->host = task->host;
	stack->task.cgroup.path = task->task.cgroup.path;
	stack->task.id.start_ns = task->task.id.start_ns;
	stack->task.id.process_start_ns = task->task.id.process_start_ns;
	stack->task.id.tid = task->task.id.tid;
	stack->task.id.pid = task->task.id.pid;
	stack->cpu = task->cpu;
	stack->task.id.exec_id = task->task.id.exec_id;
	if (stack->context && strcmp(stack->context, class_name(CLASS_IDLE)) != 0)
		stack->class = class_named(stack->context, strcspn(stack->context, ":"));
}

static void decode_stack(struct scan *scan, struct profile *profile,
			 const struct numbering *numbering)
{
	struct count counts[MAX_PERF_EVENTS] = { 0 };
	struct row task = row_blank(CLASS_TASK);
	struct stack stack = stack_blank();
	uint32_t frames[MAX_FRAMES];

	scan_members(scan, key) {
		if (word_is(key, "frames"))
			decode_frame_numbers(scan, numbering, frames, &stack.depth);
		else if (word_is(key, "samples") || word_is(key, "periods"))
			decode_counts(scan, counts, word_is(key, "periods"));
		else if (word_is(key, "context"))
			stack.context = scan_text(scan);
		else if (!decode_row_key(scan, key, &task))
			scan_skip(scan);
	}
	take_keys(&stack, &task);
	stack.frames = frames;
	if (stack.depth)
		counts_add(profile_add_stack(profile, &stack), counts, profile->events.count);
	else
		scan_fail(scan, "a stack has no frames");
}

static void decode_frames(struct scan *scan, struct profile *profile, struct numbering *numbering)
{
	scan_elements(scan) {
		struct frame frame = decode_frame(scan);

		*array_push(numbering->frames, numbering->count, numbering->capacity) =
			profile_add_frame(profile, &frame);
	}
}

static void decode_stacks(struct scan *scan, struct profile *profile,
			  const struct numbering *numbering)
{
	if (!profile->events.count || !numbering->count) {
		if (scan_element(scan, true))
			scan_fail(scan, "a profile's stacks come before its events and frames");
		return;
	}
	scan_elements(scan)
		decode_stack(scan, profile, numbering);
}

struct profile *decode_profile(struct scan *scan)
{
	struct profile *profile =
		profile_like(&(struct profile){ .chains = true, .keys = BY(THREAD) });
	struct numbering numbering = { 0 };

	scan_members(scan, key) {
		if (word_is(key, "events") && !profile->nr_stacks)
			decode_names(scan, &profile->events);
		else if (word_is(key, "sampling"))
			decode_rates(scan, &profile->events);
		else if (word_is(key, "keys"))
			profile->keys = decode_dimensions(scan, USE_SAMPLE_KEY);
		else if (word_is(key, "frames"))
			decode_frames(scan, profile, &numbering);
		else if (word_is(key, "stacks"))
			decode_stacks(scan, profile, &numbering);
		else
			scan_skip(scan);
	}
	if (!profile->events.count)
		scan_fail(scan, "a profile has no events");
	free(numbering.frames);
	return profile;
}

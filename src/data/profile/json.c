#include "data/profile/states.h"
#include "model/section.h"
#include "json/row.h"
#include "json/window.h"

#include <linux/perf_event.h>

const char *const profile_json_keys[] = { "profile", NULL };

static struct json_object *encode_events(const struct perf_events *events)
{
	struct json_object *head = json_new_object();
	struct json_object *names = json_new_array();
	struct json_object *sampling = json_new_array();

	array_for_each(event, events->at, events->count) {
		struct json_object *how = json_add_object(sampling);

		json_put_number(how, event->period ? "period" : "frequency",
				event->period ?: event->frequency);
		json_put_number(how, "leader", event->leader);
		json_put_flag(how, "clock", perf_event_is_clock(event));
		json_object_array_add(names, json_object_new_string(event->name));
	}
	json_put(head, "events", names);
	json_put(head, "sampling", sampling);
	return head;
}

static struct json_object *encode_stack(const struct stack *stack, const struct profile *profile)
{
	size_t nr_events = profile->events.count;
	struct json_object *object = json_new_object();
	struct json_object *frames = json_new_array();
	struct json_object *samples = json_new_array();
	struct json_object *periods = json_new_array();
	struct row keys = { stack->comm, stack->host, .task = stack->task, .cpu = stack->cpu };

	json_put_row_keys(object, &keys, ROW_TASK | ROW_PLACE);
	json_put_text(object, "context", stack->context);
	if (profile_states(profile) & STATES_OFF_CPU)
		json_put_text(object, "state", state_names[stack->state]);
	json_put_text(object, "kind", sleep_kind_name(stack->kind));
	json_put_text(object, "resource", sleep_resource_name(stack->resource));
	json_put_text(object, "call", stack->call);
	for (size_t i = 0; i < stack->depth; i++)
		json_object_array_add(frames, json_object_new_uint64(stack->frames[i]));
	for (size_t i = 0; i < nr_events; i++) {
		json_object_array_add(samples, json_object_new_uint64(stack->counts[i].samples));
		json_object_array_add(periods, json_object_new_uint64(stack->counts[i].period));
	}
	json_put(object, "frames", frames);
	json_put(object, "samples", samples);
	json_put(object, "periods", periods);
	return object;
}

void profile_write_json(FILE *out, const struct snapshot *snapshot, size_t max_rows)
{
	const struct profile *profile = snapshot->profile;
	struct json_object *head;

	if (!profile)
		return;
	head = encode_events(&profile->events);
	json_put(head, "keys", json_encode_dimensions(profile->keys, USE_SAMPLE_KEY));
	fputs(",\"profile\":{", out);
	json_write_members(out, head);
	json_object_put(head);
	fputs(",\"frames\":[", out);
	for (size_t i = 0; i < profile->nr_frames; i++)
		json_write_element(out, i, json_encode_frame(profile->frames[i]));
	fputs("],\"stacks\":[", out);
	for (size_t i = 0; i < profile->nr_stacks; i++)
		json_write_element(out, i, encode_stack(profile->stacks[i], profile));
	fputs("]}", out);
}

/* Maps a file's frame numbers to the profile's. They differ, since equal frames become one. */
struct numbering {
	uint32_t *frames;
	size_t count;
};

static void get_names(struct scan *scan, struct perf_events *events)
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

static void get_is_clock(struct scan *scan, void *type)
{
	_Static_assert(PERF_COUNT_SW_CPU_CLOCK == 0, "a software event with no config is a clock");
	*(uint32_t *)type = scan_bool(scan) ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE;
}

static const struct json_field rate_fields[] = {
	FIELD("period", perf_event, period, 0),
	FIELD("frequency", perf_event, frequency, 0),
	FIELD("leader", perf_event, leader, 0),
	CUSTOM_FIELD("clock", perf_event, type, get_is_clock),
	{},
};

static void get_rates(struct scan *scan, struct perf_events *events)
{
	size_t index = 0;

	scan_elements(scan)
		json_get_fields(scan, &events->at[index++ % MAX_PERF_EVENTS], rate_fields);
}

static void get_frame_numbers(struct scan *scan, const struct numbering *numbering,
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

static void get_counts(struct scan *scan, struct count counts[MAX_PERF_EVENTS], bool periods)
{
	size_t index = 0;

	scan_elements(scan) {
		struct count *count = &counts[index++ % MAX_PERF_EVENTS];

		*(periods ? &count->period : &count->samples) = scan_number(scan);
	}
}

static void take_keys(struct stack *stack, const struct row *row)
{
	stack->comm = row->name ?: ROW_UNKNOWN;
	stack->host = row->host;
	stack->cpu = row->cpu;
	stack->task = row->task;
	stack->call = row->sleep.call;
	stack->kind = row->sleep.kind;
	stack->resource = row->sleep.resource;
	if (stack->context && strcmp(stack->context, class_name(CLASS_IDLE)) != 0)
		stack->class = class_named(stack->context, strcspn(stack->context, ":"));
}

static void get_stack(struct scan *scan, struct profile *profile, const struct numbering *numbering)
{
	struct count counts[MAX_PERF_EVENTS] = { 0 };
	struct row task = row_blank(CLASS_TASK);
	struct stack stack = stack_blank();
	uint32_t frames[MAX_FRAMES];

	scan_members(scan, key) {
		if (word_is(key, "frames"))
			get_frame_numbers(scan, numbering, frames, &stack.depth);
		else if (word_is(key, "samples") || word_is(key, "periods"))
			get_counts(scan, counts, word_is(key, "periods"));
		else if (word_is(key, "context"))
			stack.context = scan_text(scan);
		else if (word_is(key, "state"))
			json_get_state(scan, &stack.state);
		else if (!json_get_field(scan, key, &task, json_row_keys))
			scan_skip(scan);
	}
	take_keys(&stack, &task);
	stack.frames = frames;
	if (stack.depth)
		counts_add(profile_add_stack(profile, &stack), counts, profile->events.count);
	else
		scan_fail(scan, "a stack has no frames");
}

static void get_frames(struct scan *scan, struct profile *profile, struct numbering *numbering)
{
	scan_elements(scan) {
		struct frame frame = json_get_frame(scan);

		*array_push(numbering->frames, numbering->count) =
			profile_add_frame(profile, &frame);
	}
}

static void get_stacks(struct scan *scan, struct profile *profile,
		       const struct numbering *numbering)
{
	if (!profile->events.count || !numbering->count) {
		if (scan_element(scan, true))
			scan_fail(scan, "a profile's stacks come before its events and frames");
		return;
	}
	scan_elements(scan)
		get_stack(scan, profile, numbering);
}

static struct profile *get_profile(struct scan *scan)
{
	struct profile *profile =
		profile_like(&(struct profile){ .chains = true, .keys = BY(THREAD) });
	struct numbering numbering = { 0 };

	scan_members(scan, key) {
		if (word_is(key, "events") && !profile->nr_stacks)
			get_names(scan, &profile->events);
		else if (word_is(key, "sampling"))
			get_rates(scan, &profile->events);
		else if (word_is(key, "keys"))
			profile->keys = json_get_dimensions(scan, USE_SAMPLE_KEY);
		else if (word_is(key, "frames"))
			get_frames(scan, profile, &numbering);
		else if (word_is(key, "stacks"))
			get_stacks(scan, profile, &numbering);
		else
			scan_skip(scan);
	}
	if (!profile->events.count)
		scan_fail(scan, "a profile has no events");
	free(numbering.frames);
	return profile;
}

void profile_read_json(struct json_reader *reader, const struct word *key)
{
	if ((reader->wanted & SECTION(PROFILE)) && !reader->snapshot->profile)
		reader->snapshot->profile = get_profile(reader->scan);
	else
		scan_skip(reader->scan);
}

/* A profile depends on no other member of its window. */
void profile_finish_json(struct json_reader *reader)
{
}

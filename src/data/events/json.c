#include "data/events/events.h"
#include "model/section.h"
#include "json/row.h"
#include "json/window.h"

/* A line of the second type marks the place of events that were lost. */
const char *const events_json_keys[] = { "event", "lost", NULL };

static struct json_object *encode_culprits(const struct trace_event *event)
{
	struct json_object *culprits = json_new_array();

	for (size_t i = 0; i < event->nr_culprits; i++) {
		struct json_object *culprit = json_new_object();

		json_put_culprit_keys(culprit, &event->culprits[i]);
		json_put_number(culprit, "delay_ns", event->culprits[i].in_worst_ns);
		json_object_array_add(culprits, culprit);
	}
	return culprits;
}

static struct json_object *encode_chain(const struct trace_event *event)
{
	struct json_object *frames = json_new_array();

	for (size_t i = 0; i < event->depth; i++)
		json_object_array_add(frames, json_encode_frame(&event->frames[i]));
	return frames;
}

static void put_event(struct json_object *line, const struct trace_event *event)
{
	const struct row *row = &event->row;

	json_put_work_keys(line, row);
	if (row->class == CLASS_TASK)
		json_put_task(line, &row->task, row->name, "task_start_ns");
	json_put_id(line, "cpu", row->cpu);
	if (event_has_self(event))
		json_put_number(line, "self_ns", event->self_ns);
	if (event->has_latency)
		json_put_number(line, "latency_ns", event->latency_ns);
	if (event->nr_culprits)
		json_put(line, "blame", encode_culprits(event));
	if (event->depth)
		json_put(line, "frames", encode_chain(event));
}

void event_write_json(FILE *out, const struct trace_event *event)
{
	struct json_object *line = json_new_line(event->lost ? "lost" : "event");

	json_put_text(line, "host", event->row.host);
	json_put_time(line, event->wall_ns, true);
	json_put_number(line, "start_ns", event->start_ns);
	json_put_number(line, "end_ns", event->end_ns);
	if (event->lost)
		json_put_number(line, "count", event->lost);
	else
		put_event(line, event);
	json_write_line(out, line);
}

void events_write_json(FILE *out, const struct snapshot *snapshot, size_t max_rows)
{
	for (size_t i = 0; snapshot->events && i < snapshot->events->count; i++)
		event_write_json(out, &snapshot->events->at[i]);
}

static void decode_culprits(struct scan *scan, struct trace_event *event)
{
	size_t capacity = event->nr_culprits;

	scan_elements(scan) {
		struct row culprit = row_blank(CLASS_UNKNOWN);

		scan_members(scan, key) {
			if (word_is(key, "delay_ns"))
				culprit.in_worst_ns = scan_number(scan);
			else if (!json_get_row_key(scan, key, &culprit))
				scan_skip(scan);
		}
		if (event->nr_culprits == MAX_FRAMES)
			scan_fail(scan, "an event has too many culprits");
		*array_push(event->culprits, event->nr_culprits, capacity) = culprit;
	}
}

static void decode_chain(struct scan *scan, struct trace_event *event)
{
	size_t capacity = event->depth;

	scan_elements(scan) {
		struct frame frame = json_get_frame(scan);

		if (event->depth == MAX_FRAMES)
			scan_fail(scan, "an event has too many frames");
		*array_push(event->frames, event->depth, capacity) = frame;
	}
}

static bool decode_times(struct scan *scan, struct word key, struct trace_event *event)
{
	event->has_latency |= word_is(key, "latency_ns");
	event->self_absent &= !word_is(key, "self_ns");
	if (word_is(key, "time"))
		event->wall_ns = json_get_date(scan);
	else if (word_is(key, "start_ns"))
		event->start_ns = scan_number(scan);
	else if (word_is(key, "end_ns"))
		event->end_ns = scan_number(scan);
	else if (word_is(key, "self_ns"))
		event->self_ns = scan_number(scan);
	else if (word_is(key, "latency_ns"))
		event->latency_ns = scan_number(scan);
	else if (word_is(key, "task_start_ns"))
		event->row.task.id.start_ns = scan_number(scan);
	else
		return false;
	return true;
}

static void decode_event(struct scan *scan, struct trace_event *event)
{
	event->row = row_blank(CLASS_NONE);
	event->self_absent = true;
	scan_members(scan, key) {
		if (word_is(key, "count"))
			event->lost = scan_number(scan);
		else if (word_is(key, "blame"))
			decode_culprits(scan, event);
		else if (word_is(key, "frames"))
			decode_chain(scan, event);
		else if (!decode_times(scan, key, event) &&
			 !json_get_row_key(scan, key, &event->row))
			scan_skip(scan);
	}
	event->wall_ns = event->wall_ns ?: event->start_ns;
	if (event->end_ns < event->start_ns ||
	    (!event->lost && !(CLASS_BIT(event->row.class) & CLASSES_ALL)))
		scan_fail(scan, "an event lacks its class, or ends before it starts");
}

void events_read_json(struct json_reader *reader, const struct word *key)
{
	struct trace_event event = { 0 };

	decode_event(reader->scan, &event);
	scan_finish(reader->scan);
	if (reader->scan->problem)
		event_release(&event);
	else
		events_add(&reader->snapshot->events, &event);
}

/* Events are not members of a window. */
void events_finish_json(struct json_reader *reader)
{
}

#include "data/events/events.h"
#include "model/section.h"
#include "json/row.h"
#include "json/window.h"

/* A line of the second type marks the place of events that were lost. */
const char *const events_json_keys[] = { "event", "lost", NULL };

enum {
	HAS_SELF = ROW_OWN,
	HAS_LATENCY = ROW_OWN << 1,
	BEFORE_KEYS = ROW_OWN << 2,
};

static const struct json_field culprit_fields[] = {
	FIELD("delay_ns", row, in_worst_ns, 0),
	{ .included = json_row_keys },
};

static void get_culprits(struct scan *scan, void *into)
{
	struct trace_event *event = into;

	scan_elements(scan) {
		struct row culprit = row_blank(CLASS_UNKNOWN);

		json_get_fields(scan, &culprit, culprit_fields);
		if (event->nr_culprits == MAX_FRAMES)
			scan_fail(scan, "an event has too many culprits");
		*array_push(event->culprits, event->nr_culprits) = culprit;
	}
}

static void get_chain(struct scan *scan, void *into)
{
	struct trace_event *event = into;

	scan_elements(scan) {
		struct frame frame = json_get_frame(scan);

		if (event->depth == MAX_FRAMES)
			scan_fail(scan, "an event has too many frames");
		*array_push(event->frames, event->depth) = frame;
	}
}

static const struct json_field fields[] = {
	FIELD("start_ns", trace_event, start_ns, BEFORE_KEYS),
	FIELD("end_ns", trace_event, end_ns, BEFORE_KEYS),
	FIELD("count", trace_event, lost, BEFORE_KEYS | IF_SET),
	FIELD("self_ns", trace_event, self_ns, HAS_SELF),
	FIELD("latency_ns", trace_event, latency_ns, HAS_LATENCY),
	CUSTOM_FIELD("time", trace_event, wall_ns, json_get_date),
	CUSTOM_FIELD("state", trace_event, state, json_get_state),
	{ JSON_KEY("blame"), JSON_CUSTOM, .get = get_culprits },
	{ JSON_KEY("frames"), JSON_CUSTOM, .get = get_chain },
	INCLUDED_FIELDS(trace_event, row, json_row_keys),
};

static void put_causes(struct json_object *line, const struct trace_event *event)
{
	struct json_object *culprits = event->nr_culprits ? json_new_array() : NULL;
	struct json_object *frames = event->depth ? json_new_array() : NULL;

	for (size_t i = 0; i < event->nr_culprits; i++) {
		struct json_object *culprit = json_add_object(culprits);

		json_put_culprit_keys(culprit, &event->culprits[i]);
		json_put_fields(culprit, &event->culprits[i], culprit_fields, 0);
	}
	array_for_each(frame, event->frames, event->depth)
		json_object_array_add(frames, json_encode_frame(frame));
	if (culprits)
		json_put(line, "blame", culprits);
	if (frames)
		json_put(line, "frames", frames);
}

void event_write_json(FILE *out, const struct trace_event *event)
{
	struct json_object *line = json_new_line(event->lost ? "lost" : "event");

	json_put_text(line, "host", event->row.host);
	json_put_time(line, event->wall_ns, true);
	json_put_fields(line, event, fields, BEFORE_KEYS);
	if (!event->lost) {
		json_put_row_keys(line, &event->row,
				  ROW_WORK | ROW_IN_EVENT |
					  (event->row.class == CLASS_TASK ? ROW_TASK : 0));
		json_put_id(line, "cpu", event->row.cpu);
		json_put_text(line, "state", state_names[event->state]);
		if (event->state == STATE_ASLEEP)
			json_put_sleep_keys(line, &event->row);
		json_put_fields(line, event, fields,
				(event_has_self(event) ? HAS_SELF : 0) |
					(event->has_latency ? HAS_LATENCY : 0));
		put_causes(line, event);
	}
	json_write_line(out, line);
}

void events_write_json(FILE *out, const struct snapshot *snapshot, size_t max_rows)
{
	for (size_t i = 0; snapshot->events && i < snapshot->events->count; i++)
		event_write_json(out, &snapshot->events->at[i]);
}

void events_read_json(struct json_reader *reader, const struct word *key)
{
	struct trace_event event = { .row = row_blank(CLASS_NONE), .state = STATES };
	unsigned int had = json_get_fields(reader->scan, &event, fields);

	if (event.state == STATES)
		event.state = event.row.class == CLASS_TASK ? STATE_WAITING : STATE_RUNNING;
	if (event.state == STATE_ASLEEP)
		event.row.sleep.kind = event.row.sleep.kind ?: SLEEP_OTHER;
	event.has_latency = had & HAS_LATENCY;
	event.self_absent = !(had & HAS_SELF);
	event.wall_ns = event.wall_ns ?: event.start_ns;
	if (event.end_ns < event.start_ns ||
	    (!event.lost && !(CLASS_BIT(event.row.class) & CLASSES_ALL)))
		scan_fail(reader->scan, "an event lacks its class, or ends before it starts");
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

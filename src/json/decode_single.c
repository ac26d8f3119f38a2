/* A line for a trace event, or for the place of some that were lost. */
#include "util/mem.h"
#include "json/decode_parts.h"

static void decode_culprits(struct scan *scan, struct trace_event *event)
{
	size_t capacity = event->nr_culprits;

	scan_elements(scan) {
		struct row culprit = row_blank(CLASS_UNKNOWN);

		scan_members(scan, key) {
			if (word_is(key, "delay_ns"))
				culprit.in_worst_ns = scan_number(scan);
			else if (!decode_row_key(scan, key, &culprit))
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
		struct frame frame = decode_frame(scan);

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
		event->wall_ns = decode_date(scan);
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

void decode_event(struct scan *scan, struct trace_event *event)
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
		else if (!decode_times(scan, key, event) && !decode_row_key(scan, key, &event->row))
			scan_skip(scan);
	}
	event->wall_ns = event->wall_ns ?: event->start_ns;
	if (event->end_ns < event->start_ns ||
	    (!event->lost && !(CLASS_BIT(event->row.class) & CLASSES_ALL)))
		scan_fail(scan, "an event lacks its class, or ends before it starts");
}

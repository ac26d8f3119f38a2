/* A line for a single event, or for the place of some that were lost. */
#include "util/mem.h"
#include "json/decode_parts.h"

static void decode_culprits(struct scan *scan, struct single *single)
{
	size_t capacity = single->nr_culprits;

	scan_elements(scan) {
		struct row culprit = row_blank(CLASS_UNKNOWN);

		scan_members(scan, key) {
			if (word_is(key, "delay_ns"))
				culprit.in_worst_ns = scan_number(scan);
			else if (!decode_row_key(scan, key, &culprit))
				scan_skip(scan);
		}
		if (single->nr_culprits == MOST_FRAMES)
			scan_fail(scan, "an event has too many culprits");
		*array_push(single->culprits, single->nr_culprits, capacity) = culprit;
	}
}

static void decode_chain(struct scan *scan, struct single *single)
{
	size_t capacity = single->depth;

	scan_elements(scan) {
		struct frame frame = decode_frame(scan);

		if (single->depth == MOST_FRAMES)
			scan_fail(scan, "an event has too many frames");
		*array_push(single->frames, single->depth, capacity) = frame;
	}
}

static bool decode_times(struct scan *scan, struct word key, struct single *single)
{
	single->has_latency |= word_is(key, "latency_ns");
	single->self_absent &= !word_is(key, "self_ns");
	if (word_is(key, "time"))
		single->wall_ns = decode_date(scan);
	else if (word_is(key, "start_ns"))
		single->start_ns = scan_number(scan);
	else if (word_is(key, "end_ns"))
		single->end_ns = scan_number(scan);
	else if (word_is(key, "self_ns"))
		single->self_ns = scan_number(scan);
	else if (word_is(key, "latency_ns"))
		single->latency_ns = scan_number(scan);
	else if (word_is(key, "task_start_ns"))
		single->row.start_ns = scan_number(scan);
	else
		return false;
	return true;
}

void decode_single(struct scan *scan, struct single *single)
{
	single->row = row_blank(CLASS_NONE);
	single->self_absent = true;
	scan_members(scan, key) {
		if (word_is(key, "count"))
			single->lost = scan_number(scan);
		else if (word_is(key, "blame"))
			decode_culprits(scan, single);
		else if (word_is(key, "frames"))
			decode_chain(scan, single);
		else if (!decode_times(scan, key, single) &&
			 !decode_row_key(scan, key, &single->row))
			scan_skip(scan);
	}
	single->wall_ns = single->wall_ns ?: single->start_ns;
	if (single->end_ns < single->start_ns ||
	    (!single->lost && !(CLASS_BIT(single->row.class) & CLASSES_ALL)))
		scan_fail(scan, "an event lacks its class, or ends before it starts");
}

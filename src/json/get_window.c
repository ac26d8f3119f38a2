/* Reads a window. Its members may come in any order. */
#include "model/section.h"
#include "json/row.h"
#include "json/window.h"

static unsigned int decode_classes(struct scan *scan)
{
	unsigned int classes = 0;

	scan_elements(scan)
		classes |= CLASS_BIT(json_get_class(scan));
	return classes & CLASSES_ALL;
}

struct measured json_get_measured(struct scan *scan)
{
	struct measured measured = { 0 };

	scan_members(scan, key) {
		if (word_is(key, "runtime"))
			measured.runtime = decode_classes(scan);
		else if (word_is(key, "latency"))
			measured.latency = decode_classes(scan);
		else if (word_is(key, "events"))
			measured.events = decode_classes(scan);
		else if (word_is(key, "events_min_ns"))
			measured.events_min_ns = scan_number(scan);
		else if (word_is(key, "cgroups"))
			measured.cgroups = scan_bool(scan);
		else if (word_is(key, "queuers"))
			measured.queuers = scan_bool(scan);
		else if (word_is(key, "lacks"))
			measured.missing = json_get_bits(scan, missing_input_keys);
		else
			scan_skip(scan);
	}
	return measured;
}

/* A cause that a later version added is still a loss. */
static void decode_losses(struct scan *scan, uint64_t amounts[LOSSES])
{
	scan_members(scan, key) {
		uint64_t count = scan_number(scan);
		enum loss loss = 0;

		while (count && loss < LOSS_OTHER && !word_is(key, loss_key(loss)))
			loss++;
		amounts[loss] += count;
	}
}

static void decode_filter(struct scan *scan, struct snapshot *snapshot)
{
	struct dimension_list keys = dimension_list(USE_FILTER);

	scan_members(scan, key) {
		size_t at = json_word_index(key, keys.words, keys.count);

		if (at < keys.count)
			snapshot->filtered[keys.at[at]] =
				names_add(&snapshot->names, scan_text(scan));
		else
			scan_skip(scan);
	}
}

static void decode_cut(struct scan *scan, struct snapshot *snapshot)
{
	scan_members(scan, key) {
		if (word_is(key, "rows"))
			snapshot->lost[LOSS_CUT_ROWS] += scan_number(scan);
		else
			scan_skip(scan);
	}
}

static struct instant decode_step(struct scan *scan)
{
	struct instant step = { 0 };

	scan_members(scan, key) {
		if (word_is(key, "start_ns"))
			step.monotonic_ns = scan_number(scan);
		else if (word_is(key, "time"))
			step.wall_ns += json_get_date(scan);
		else if (word_is(key, "time_rest_ns"))
			step.wall_ns += scan_number(scan);
		else
			scan_skip(scan);
	}
	return step;
}

void json_defer(struct json_reader *reader, struct word key)
{
	size_t at = 0;

	while (reader->deferred[at].key.text && !words_equal(reader->deferred[at].key, key))
		at++;
	reader->deferred[at].key = key;
	reader->deferred[at].value = *reader->scan;
	scan_skip(reader->scan);
}

bool json_get_deferred(struct json_reader *reader, const char *key,
		       void (*get)(struct json_reader *reader))
{
	struct scan *outer = reader->scan;

	for (size_t at = 0; reader->deferred[at].key.text && !outer->problem; at++) {
		if (!word_is(reader->deferred[at].key, key))
			continue;
		reader->scan = &reader->deferred[at].value;
		get(reader);
		if (reader->scan->problem)
			*outer = *reader->scan;
		reader->scan = outer;
		return true;
	}
	return false;
}

static void get_steps(struct json_reader *reader)
{
	scan_elements(reader->scan)
		snapshot_set_clock(reader->snapshot, decode_step(reader->scan));
}

static void get_length(struct json_reader *reader)
{
	uint64_t span_ns = reader->snapshot->end_ns - reader->snapshot->start_ns;

	reader->snapshot->gaps_ns = (int64_t)(span_ns - (scan_number(reader->scan) ?: span_ns));
}

static bool get_time_member(struct json_reader *reader, struct word key)
{
	struct snapshot *snapshot = reader->snapshot;
	struct scan *scan = reader->scan;

	if (word_is(key, "host"))
		snapshot->host = names_add(&snapshot->names, scan_text(scan));
	else if (word_is(key, "boot"))
		snapshot->boot = names_add(&snapshot->names, scan_text(scan));
	else if (word_is(key, "time"))
		snapshot->wall_ns += json_get_date(scan);
	else if (word_is(key, "time_rest_ns"))
		snapshot->wall_ns += scan_number(scan);
	else if (word_is(key, "start_ns"))
		snapshot->start_ns = scan_number(scan);
	else if (word_is(key, "end_ns"))
		snapshot->end_ns = scan_number(scan);
	else if (word_is(key, "clock_steps") || word_is(key, "length_ns"))
		json_defer(reader, key);
	else
		return false;
	return true;
}

static bool get_coverage_member(struct scan *scan, struct word key, struct snapshot *snapshot)
{
	if (word_is(key, "measured")) {
		struct measured measured = json_get_measured(scan);

		measured_add(&snapshot->measured, &measured);
	} else if (word_is(key, "lost")) {
		decode_losses(scan, snapshot->lost);
	} else if (word_is(key, "lost_ns")) {
		decode_losses(scan, snapshot->lost_ns);
	} else if (word_is(key, "lost_files")) {
		scan_elements(scan)
			snapshot_name_lost_file(snapshot, scan_text(scan));
	} else if (word_is(key, "filter")) {
		decode_filter(scan, snapshot);
	} else if (word_is(key, "by")) {
		snapshot->by = json_get_dimensions(scan, USE_BY);
	} else if (word_is(key, "cut")) {
		decode_cut(scan, snapshot);
	} else {
		return false;
	}
	return true;
}

enum section json_section_of(struct word key, bool streamed)
{
	for_each_section(section) {
		const struct section_ops *ops = section_ops[section];

		for (size_t i = 0; ops->streamed == streamed && ops->json_keys[i]; i++) {
			if (word_is(key, ops->json_keys[i]))
				return section;
		}
	}
	return SECTIONS;
}

struct snapshot *json_get_window(struct scan *scan, unsigned int wanted)
{
	struct snapshot *snapshot = snapshot_new();
	struct json_reader reader = { .scan = scan, .snapshot = snapshot, .wanted = wanted };

	scan_members(scan, key) {
		enum section owner = json_section_of(key, false);

		if (owner < SECTIONS)
			section_ops[owner]->read_json(&reader, &key);
		else if (!get_time_member(&reader, key) &&
			 !get_coverage_member(scan, key, snapshot))
			scan_skip(scan);
	}
	if (!snapshot->host || snapshot->end_ns <= snapshot->start_ns)
		scan_fail(scan, "a window lacks its host, or ends before it starts");
	snapshot->wall_ns = snapshot->wall_ns ?: snapshot->start_ns;
	json_get_deferred(&reader, "clock_steps", get_steps);
	json_get_deferred(&reader, "length_ns", get_length);
	for_each_section(section)
		section_ops[section]->finish_json(&reader);
	return snapshot;
}

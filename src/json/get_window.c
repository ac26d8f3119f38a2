/* Reads a window. Its members may come in any order. */
#include "model/section.h"
#include "json/row.h"
#include "json/window.h"

static void get_classes(struct scan *scan, void *classes)
{
	scan_elements(scan) {
		struct word word = scan_word(scan);

		*(unsigned int *)classes |=
			CLASS_BIT(class_named(word.text, word.length)) & CLASSES_ALL;
	}
}

static void get_missing(struct scan *scan, void *missing)
{
	*(unsigned int *)missing = json_get_bits(scan, missing_input_keys);
}

static void get_states(struct scan *scan, void *states)
{
	*(unsigned int *)states |= json_get_bits(scan, state_names);
}

void json_get_measured(struct scan *scan, void *measured)
{
	static const struct json_field fields[] = {
		CUSTOM_FIELD("runtime", measured, runtime, get_classes),
		CUSTOM_FIELD("latency", measured, latency, get_classes),
		CUSTOM_FIELD("events", measured, events, get_classes),
		FIELD("events_min_ns", measured, events_min_ns, 0),
		CUSTOM_FIELD("states", measured, states, get_states),
		FIELD("sleeps_min_ns", measured, sleeps_min_ns, 0),
		FIELD("sleeps", measured, sleeps, 0),
		FIELD("cgroups", measured, cgroups, 0),
		FIELD("users", measured, users, 0),
		FIELD("ancestors", measured, ancestors, 0),
		FIELD("queuers", measured, queuers, 0),
		CUSTOM_FIELD("lacks", measured, missing, get_missing),
		{},
	};

	json_get_fields(scan, measured, fields);
}

/* A cause that a later version added is still a loss. */
static void get_losses(struct scan *scan, void *amounts)
{
	scan_members(scan, key) {
		uint64_t count = scan_number(scan);
		enum loss loss = 0;

		while (count && loss < LOSS_OTHER && !word_is(key, loss_key(loss)))
			loss++;
		((uint64_t *)amounts)[loss] += count;
	}
}

static void get_filter(struct scan *scan, void *texts)
{
	scan_members(scan, key) {
		autofree char *word = mem_check(strndup(key.text, key.length));
		enum dimension dimension = dimension_named(USE_FILTER, word);

		if (dimension < DIMENSIONS)
			((const char **)texts)[dimension] = scan_text(scan);
		else
			scan_skip(scan);
	}
}

static void add_number(struct scan *scan, void *sum)
{
	*(uint64_t *)sum += scan_number(scan);
}

static void get_cut(struct scan *scan, void *count)
{
	json_get_fields(
		scan, count,
		(struct json_field[]){ { JSON_KEY("rows"), JSON_CUSTOM, .get = add_number }, {} });
}

static void get_by(struct scan *scan, void *by)
{
	*(unsigned int *)by = json_get_dimensions(scan, USE_BY);
}

static void get_lost_files(struct scan *scan, void *snapshot)
{
	scan_elements(scan)
		snapshot_name_lost_file(snapshot, scan_text(scan));
}

static const struct json_field window_fields[] = {
	FIELD("host", snapshot, host, 0),
	FIELD("boot", snapshot, boot, 0),
	CUSTOM_FIELD("time", snapshot, wall_ns, json_get_date),
	CUSTOM_FIELD("time_rest_ns", snapshot, wall_ns, add_number),
	FIELD("start_ns", snapshot, start_ns, 0),
	FIELD("end_ns", snapshot, end_ns, 0),
	FIELD("intervals", snapshot, intervals, 0),
	FIELD("omitted_sleepers", snapshot, omitted_sleepers, 0),
	CUSTOM_FIELD("measured", snapshot, measured, json_get_measured),
	CUSTOM_FIELD("filter", snapshot, filtered, get_filter),
	FIELD("left_out_ns", snapshot, unrecorded_ns, 0),
	CUSTOM_FIELD("by", snapshot, by, get_by),
	CUSTOM_FIELD("lost", snapshot, lost, get_losses),
	CUSTOM_FIELD("lost_ns", snapshot, lost_ns, get_losses),
	CUSTOM_FIELD("cut", snapshot, lost[LOSS_CUT_ROWS], get_cut),
	{ JSON_KEY("lost_files"), JSON_CUSTOM, .get = get_lost_files },
	{},
};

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
	static const struct json_field fields[] = {
		FIELD("start_ns", instant, monotonic_ns, 0),
		CUSTOM_FIELD("time", instant, wall_ns, json_get_date),
		CUSTOM_FIELD("time_rest_ns", instant, wall_ns, add_number),
		{},
	};

	scan_elements(reader->scan) {
		struct instant step = { 0 };

		json_get_fields(reader->scan, &step, fields);
		snapshot_set_clock(reader->snapshot, step);
	}
}

static void get_length(struct json_reader *reader)
{
	uint64_t span_ns = reader->snapshot->end_ns - reader->snapshot->start_ns;

	reader->snapshot->gaps_ns = (int64_t)(span_ns - (scan_number(reader->scan) ?: span_ns));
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
		else if (word_is(key, "clock_steps") || word_is(key, "length_ns"))
			json_defer(&reader, key);
		else if (!json_get_field(scan, key, snapshot, window_fields))
			scan_skip(scan);
	}
	if (!snapshot->host || snapshot->end_ns <= snapshot->start_ns)
		scan_fail(scan, "a window lacks its host, or ends before it starts");
	snapshot->host = names_add(&snapshot->names, snapshot->host);
	snapshot->boot = names_add(&snapshot->names, snapshot->boot);
	for (enum dimension key = 0; key < DIMENSIONS; key++)
		snapshot->filtered[key] = names_add(&snapshot->names, snapshot->filtered[key]);
	snapshot->wall_ns = snapshot->wall_ns ?: snapshot->start_ns;
	json_get_deferred(&reader, "clock_steps", get_steps);
	json_get_deferred(&reader, "length_ns", get_length);
	for_each_section(section)
		section_ops[section]->finish_json(&reader);
	return snapshot;
}

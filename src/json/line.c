#include "json/line.h"

#include "model/section.h"
#include "util/text.h"
#include "json/window.h"

struct json_object *json_new_header(const struct origin *origin, char *const *arguments,
				    size_t count)
{
	struct json_object *options = json_new_array();
	struct json_object *line = json_new_line("header");

	for (size_t i = 0; i < count; i++) {
		autofree char *escaped = text_escape(arguments[i]);

		json_object_array_add(options, json_object_new_string(escaped));
	}
	json_put_text(line, "kwork", KWORK_VERSION);
	json_put_text(line, "host", origin->host);
	json_put_text(line, "kernel", *origin->kernel ? origin->kernel : NULL);
	json_put_id(line, "cpus", origin->cpus ? (int)origin->cpus : NO_ID);
	json_put_time(line, origin->wall_ns, true);
	if (!wall_is_known(origin->wall_ns))
		json_put_number(line, "start_ns", origin->wall_ns);
	json_put(line, "options", options);
	json_put(line, "measured", json_encode_measured(&origin->measured));
	json_put_flag(line, "several_hosts", origin->several_hosts);
	json_put_flag(line, "whole_run", origin->whole_run);
	if (*origin->details.trigger) {
		json_put_text(line, "trigger", origin->details.trigger);
		json_put_text(line, "saved_as", origin->details.saved_as);
	}
	return line;
}

/* The type says how to read the rest, and may come after it. */
static struct word peek_at_type(struct scan *scan, uint64_t *schema)
{
	struct word type = { 0 };

	scan_members(scan, key) {
		if (word_is(key, "schema"))
			*schema = scan_number(scan);
		else if (word_is(key, "type"))
			type = scan_word(scan);
		else
			scan_skip(scan);
		if (*schema && type.text)
			break;
	}
	return type;
}

static void get_origin_text(struct scan *scan, void *text)
{
	snprintf(text, ORIGIN_TEXT_SIZE, "%s", scan_text(scan));
}

static void get_arguments(struct scan *scan, void *details)
{
	scan_elements(scan)
		origin_add_argument(details, scan_text(scan));
}

static const struct json_field header_fields[] = {
	CUSTOM_FIELD("kwork", origin, details.kwork_version, get_origin_text),
	CUSTOM_FIELD("options", origin, details, get_arguments),
	CUSTOM_FIELD("host", origin, host, get_origin_text),
	CUSTOM_FIELD("kernel", origin, kernel, get_origin_text),
	FIELD("cpus", origin, cpus, 0),
	CUSTOM_FIELD("time", origin, wall_ns, json_get_date),
	FIELD("start_ns", origin, wall_ns, 0),
	CUSTOM_FIELD("measured", origin, measured, json_get_measured),
	FIELD("several_hosts", origin, several_hosts, 0),
	FIELD("whole_run", origin, whole_run, 0),
	CUSTOM_FIELD("trigger", origin, details.trigger, get_origin_text),
	CUSTOM_FIELD("saved_as", origin, details.saved_as, get_origin_text),
	{},
};

static enum line_type type_named(const struct json_line *line, struct word type)
{
	if (SECTION_BIT(json_section_of(type, true)) & line->wanted)
		return LINE_STREAMED;
	if (word_is(type, "window"))
		return LINE_WINDOW;
	if (word_is(type, "rollup"))
		return line->wants_rollup ? LINE_ROLLUP : LINE_OTHER;
	if (word_is(type, "summary"))
		return LINE_SUMMARY;
	if (word_is(type, "header"))
		return LINE_HEADER;
	return word_is(type, "end") ? LINE_END : LINE_OTHER;
}

static void get_rollup(struct scan *scan, struct json_line *line)
{
	scan_members(scan, key) {
		if (word_is(key, "sum") && !line->window)
			line->window = json_get_window(scan, line->wanted);
		else
			scan_skip(scan);
	}
}

static void get_streamed(struct scan *scan, struct json_line *line, struct word type)
{
	struct json_reader reader = { .scan = scan, .wanted = line->wanted };

	reader.snapshot = line->batch = line->batch ?: snapshot_new();
	section_ops[json_section_of(type, true)]->read_json(&reader, &type);
}

static void get_line(struct scan *scan, struct json_line *line, struct word type)
{
	if (line->type == LINE_WINDOW || line->type == LINE_SUMMARY)
		line->window = json_get_window(scan, line->wanted);
	else if (line->type == LINE_ROLLUP)
		get_rollup(scan, line);
	else if (line->type == LINE_STREAMED)
		get_streamed(scan, line, type);
	else if (line->type == LINE_HEADER)
		json_get_fields(scan, &line->origin, header_fields);
	else
		scan_skip(scan);
	scan_finish(scan);
	if (line->window)
		line->window->is_summary = line->type == LINE_SUMMARY;
}

void json_read_line(struct json_line *line, char *text, size_t length)
{
	const struct scan start = { .at = text, .end = text + length };
	struct scan scan = start;
	struct word type;

	*line = (struct json_line){ line->wanted, line->wants_rollup, .batch = line->batch };
	type = peek_at_type(&scan, &line->schema);
	if (line->schema > JSON_SCHEMA)
		return;
	if (!scan.problem) {
		scan = start;
		line->type = type_named(line, type);
		get_line(&scan, line, type);
	}
	if (scan.problem) {
		snapshot_free(line->window);
		line->window = NULL;
		line->type = LINE_OTHER;
		line->problem = scan.problem;
		line->problem_at = scan.problem_at - text;
	}
}

#include "json/decode.h"

#include "json/decode_parts.h"
#include "json/encode.h"

#include <stdio.h>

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

static void decode_header(struct scan *scan, struct origin *origin)
{
	scan_members(scan, key) {
		if (word_is(key, "host"))
			snprintf(origin->host, sizeof(origin->host), "%s", scan_text(scan));
		else if (word_is(key, "kernel"))
			snprintf(origin->kernel, sizeof(origin->kernel), "%s", scan_text(scan));
		else if (word_is(key, "cpus"))
			origin->cpus = scan_id(scan);
		else if (word_is(key, "time"))
			origin->wall_ns = decode_date(scan);
		else if (word_is(key, "start_ns"))
			origin->wall_ns = scan_number(scan);
		else if (word_is(key, "measured"))
			origin->measured = decode_measured(scan);
		else if (word_is(key, "several_hosts"))
			origin->several_hosts = scan_bool(scan);
		else if (word_is(key, "whole_run"))
			origin->whole_run = scan_bool(scan);
		else
			scan_skip(scan);
	}
}

static enum line_type type_named(struct word type, const struct query *query, bool rollup)
{
	if (word_is(type, "event") || word_is(type, "lost"))
		return query->events ? LINE_EVENT : LINE_OTHER;
	if (word_is(type, "window"))
		return LINE_WINDOW;
	if (word_is(type, "rollup"))
		return rollup ? LINE_ROLLUP : LINE_OTHER;
	if (word_is(type, "summary"))
		return LINE_SUMMARY;
	if (word_is(type, "header"))
		return LINE_HEADER;
	return word_is(type, "end") ? LINE_END : LINE_OTHER;
}

static void decode_rollup(struct scan *scan, struct json_line *line, const struct query *query)
{
	scan_members(scan, key) {
		if (word_is(key, "sum") && !line->window)
			line->window = decode_window(scan, query);
		else
			scan_skip(scan);
	}
}

static void decode_line(struct scan *scan, struct json_line *line, const struct query *query)
{
	if (line->type == LINE_WINDOW || line->type == LINE_SUMMARY)
		line->window = decode_window(scan, query);
	else if (line->type == LINE_ROLLUP)
		decode_rollup(scan, line, query);
	else if (line->type == LINE_EVENT)
		decode_event(scan, &line->event);
	else if (line->type == LINE_HEADER)
		decode_header(scan, &line->origin);
	else
		scan_skip(scan);
	scan_finish(scan);
}

void json_read_line(struct json_line *line, char *text, size_t length, const struct query *query,
		    bool rollup)
{
	const struct scan start = { .at = text, .end = text + length };
	struct scan scan = start;

	*line = (struct json_line){ 0 };
	line->type = type_named(peek_at_type(&scan, &line->schema), query, rollup);
	if (line->schema > JSON_SCHEMA)
		return;
	if (!scan.problem) {
		scan = start;
		decode_line(&scan, line, query);
	}
	if (scan.problem) {
		json_line_release(line);
		line->problem = scan.problem;
		line->problem_at = scan.problem_at - text;
	}
}

bool json_line_is_data(const struct json_line *line)
{
	return line->window || line->type == LINE_EVENT;
}

void json_line_release(struct json_line *line)
{
	snapshot_free(line->window);
	event_release(&line->event);
	line->window = NULL;
	line->event = (struct trace_event){ 0 };
	line->type = LINE_OTHER;
}

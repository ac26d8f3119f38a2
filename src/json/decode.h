/* Reads the JSON Lines that encode.h writes, one line at a time, with its keys in any order. */
#pragma once

#include "model/source.h"

enum line_type {
	LINE_OTHER, /* of a type that is not known, or not wanted */
	LINE_HEADER,
	LINE_WINDOW,
	LINE_ROLLUP, /* a window that is the sum of some before it */
	LINE_EVENT,
	LINE_SUMMARY, /* of trace events: a window with no rows */
	LINE_END,
};

struct json_line {
	uint64_t
		schema; /* 0 if it has none. Nothing else is read of one that is newer than ours. */
	enum line_type type;
	struct origin origin;
	struct snapshot *window;
	struct trace_event event; /* its strings are in the text */
	const char *problem;	  /* or NULL */
	size_t problem_at;
};

/*
 * The text ends in a NUL, and is changed. Trace events, blame and a profile are passed over unless
 * the request wants them, and a rollup unless `rollup` is set.
 */
void json_read_line(struct json_line *line, char *text, size_t length, const struct query *query,
		    bool rollup);

/* Whether it has a window or a trace event. */
bool json_line_is_data(const struct json_line *line);
void json_line_release(struct json_line *line);

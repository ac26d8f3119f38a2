/* The lines of a recording, or of saved --json output. */
#pragma once

#include "model/source.h"

enum line_type {
	LINE_OTHER, /* of a type that is not known, or not wanted */
	LINE_HEADER,
	LINE_WINDOW,
	LINE_ROLLUP,   /* a window that is the sum of some before it */
	LINE_SUMMARY,  /* a window with no rows, after a list of trace events */
	LINE_STREAMED, /* one entry of a streamed section */
	LINE_END,
};

/* The caller sets the first three members, and they last from line to line. */
struct json_line {
	unsigned int wanted;	/* a mask of sections */
	bool wants_rollup;	/* if not, a rollup is skipped */
	struct snapshot *batch; /* streamed entries are added to it, and it is allocated if NULL */

	uint64_t schema; /* 0 if it has none. Of a newer schema than ours, nothing else is read. */
	enum line_type type;
	struct origin origin;	 /* of a header */
	struct snapshot *window; /* or NULL; the caller frees it */
	const char *problem;	 /* or NULL */
	size_t problem_at;
};

/* The text must end in a NUL, and is modified. */
void json_read_line(struct json_line *line, char *text, size_t length);

/* The first line of a recording. */
struct json_object *json_new_header(const struct origin *origin, char *const *arguments,
				    size_t count);

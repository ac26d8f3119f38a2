/* Reads one recording, saved --json output or perf.data, and says what is wrong with anything else.
 */
#pragma once

#include "file/clock_steps.h"
#include "file/lines.h"
#include "perfdata/perfdata.h"
#include "json/decode.h"

struct open_segment {
	int fd;
	uint64_t size;
};

struct recording {
	const char *name;
	uint64_t size;	       /* of the file that is being read; 0 if it is not known */
	struct origin origin;  /* from its header, or else from its first line of data */
	struct json_line line; /* the next window or trace event; of another type at the end */
	struct verdict verdict;
	struct clock_steps steps;

	struct perfdata *perfdata; /* if so, it has the descriptor */
	struct progress *progress;
	uint64_t bytes_counted;
	struct lines lines;
	struct open_segment *segments; /* all are opened first, since their writer removes them */
	size_t nr_segments;
	size_t next_segment;
	char *missing_segments; /* their names, as a glob, if the header has some and none is here
				 */
	const struct query *query;
	const struct file_settings *settings;
	bool may_jump;
	bool recognised;
	bool unfinished; /* a header has come, and its last line not yet */
	bool has_header;
};

/*
 * "-" is standard input. Reads until it knows its origin. Close it also if it has a problem. Only
 * one that is `alone` may give sums of its windows.
 */
void recording_open(struct recording *recording, const char *path, const struct query *query,
		    const struct file_settings *settings, bool alone, struct progress *progress);

/* Once the request is final, and the span anchored. It then has its first line of data. */
void recording_start(struct recording *recording, const struct span *span);

/* Moves on to the next line of data. A caller that keeps a part of the last must clear it there. */
void recording_advance(struct recording *recording);

void recording_close(struct recording *recording);

/* What kind of data that cannot be had again a regular file holds: "a recording", for one. Or NULL.
 */
const char *recording_kind(const char *path);

/* A recording, or saved --json output, as a source. */
#pragma once

#include "file/clock_steps.h"
#include "file/lines.h"
#include "file/sleepers.h"
#include "model/file_source.h"
#include "util/progress.h"
#include "json/line.h"

struct open_segment {
	int fd;
	uint64_t size;
};

struct recording {
	struct file_source file;
	struct lines lines;
	struct json_line line; /* owns the window and the batch until they are returned */
	struct clock_steps steps;
	struct sleepers sleepers;
	struct progress *progress;
	uint64_t size; /* of the file or segment that is being read; 0 if it is not known */
	uint64_t bytes_counted;

	struct open_segment *segments; /* opened up front, since the recorder removes them */
	size_t nr_segments;
	size_t next_segment;

	struct span given_span; /* not anchored, since the wall clock may be set later */
	bool may_seek;		/* to skip the windows outside the span */
	bool may_use_rollups;	/* instead of the windows inside the span */
	bool recognised;
	bool unfinished; /* a header has been read, and its end line not yet */
	bool has_header;
	bool has_ended;
};

/* Opens the file and its segments, and parses nothing yet. "-" is standard input. */
struct recording *recording_open(const char *path, struct progress *progress);

/* Reads up to the first line of data, for the origin. Only the sections in the mask are parsed. */
void recording_begin(struct recording *recording, unsigned int sections);

/* Returns "a recording" or "a perf.data" if the regular file is one, and otherwise NULL. */
const char *recording_kind(const char *path);

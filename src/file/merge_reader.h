/* Interleaves the lines of several files by the wall clock, and keeps to the span of --time. */
#pragma once

#include "file/recording.h"
#include "util/progress.h"

struct host_reach;

struct merge_reader {
	struct recording *recordings;
	size_t count;
	struct span span; /* as it was given */
	uint64_t start_wall_ns;
	struct span anchored; /* for as long as the clock has not been set */
	struct instant first; /* of all the windows so far, in the span or not */
	struct instant last;
	bool span_is_over;
	bool for_events;	    /* windows only say what time those cover, and what was lost */
	struct host_reach *reaches; /* how far each host's windows have come */
	struct progress progress;
};

/* Logs the cause and returns a negative errno on failure; close it even so. */
int merge_reader_open(struct merge_reader *merge_reader, const struct file_settings *settings,
		      const struct query *query, struct origin *origin);

/* Once the request is final. */
void merge_reader_start(struct merge_reader *merge_reader);

/* The file whose line is next. NULL at the end, and once any has a problem. */
struct recording *merge_reader_earliest(struct merge_reader *merge_reader);

/* Where trace events are what is wanted, cuts a window's time to the span, as theirs is. */
void merge_reader_trim(const struct merge_reader *merge_reader, const struct recording *from);

/* Call it once for each window that is added up. */
bool merge_reader_overlaps(struct merge_reader *merge_reader, const struct snapshot *window);

/*
 * At the end: logs a problem and returns a negative errno, or counts the files that end early.
 * With `has_result` those get a note.
 */
int merge_reader_finish(struct merge_reader *merge_reader, uint64_t *cut_files, bool has_result);
void merge_reader_log_why_empty(const struct merge_reader *merge_reader);
void merge_reader_close(struct merge_reader *merge_reader);

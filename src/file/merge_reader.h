/* Interleaves the windows and trace events of several files by the wall clock, within --time. */
#pragma once

#include "file/input.h"

struct merge_reader {
	struct input *inputs;
	size_t count;
	struct file_settings settings; /* with no offset from the end left in the span */
	struct origin origin;
	struct span anchored; /* --time on the wall clock; valid until that clock is set */
	struct instant first; /* the range of all windows read, in the span or not */
	struct instant last;
	bool span_is_over;
	bool for_events;	    /* windows only give the events' time range and losses */
	struct host_end *host_ends; /* where each host's latest window ends */
	struct progress progress;
};

/*
 * Opens every file, and finds their origin. The query is not kept, so the caller may then adapt it
 * to the classes that the files have. Logs the cause and returns NULL on failure.
 */
struct merge_reader *merge_reader_open(const struct file_settings *settings,
				       const struct query *query);

void merge_reader_start(struct merge_reader *reader, const struct query *query);

/* The input whose window or event is next. NULL at the end, and once any input has failed. */
struct input *merge_reader_next(struct merge_reader *reader);

/* If the query is for trace events, clips the input's window to the span. */
void merge_reader_trim(const struct merge_reader *reader, const struct input *from);

/* Whether a window overlaps an earlier one of its host. Call it once for each window. */
bool merge_reader_overlaps(struct merge_reader *reader, const struct snapshot *window);

/*
 * Logs an input's problem and returns a negative errno, if there is one. Otherwise, with
 * `has_result`, logs and counts the files that end early.
 */
int merge_reader_finish(struct merge_reader *reader, uint64_t *cut_files, bool has_result);

void merge_reader_log_why_empty(const struct merge_reader *reader);
void merge_reader_close(struct merge_reader *reader);

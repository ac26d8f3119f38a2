/* Interleaves the windows and trace events of several files by the wall clock, within --time. */
#pragma once

#include "file/input.h"

struct host_reach;

struct merge_reader {
	struct input *inputs;
	size_t count;
	const struct file_settings *settings;
	struct origin origin;
	struct span anchored; /* valid for as long as the wall clock has not been set */
	struct instant first; /* of all the windows so far, in the span or not */
	struct instant last;
	bool span_is_over;
	bool for_events; /* windows only say what time the events cover, and what was lost */
	struct host_reach *reaches; /* how far each host's windows have come */
	struct progress progress;
};

/*
 * Opens every file, and finds their origin. It does not keep the query, so the caller may then fit
 * the classes to what the files have. Logs the cause and returns NULL on failure.
 */
struct merge_reader *merge_reader_open(const struct file_settings *settings,
				       const struct query *query);

void merge_reader_start(struct merge_reader *reader, const struct query *query);

/* The input whose window or event is next. NULL at the end, and once any input has failed. */
struct input *merge_reader_next(struct merge_reader *reader);

/* Where trace events are wanted, cuts the input's window to the span, as the events are. */
void merge_reader_trim(const struct merge_reader *reader, const struct input *from);

/* Whether a window overlaps an earlier one of its host. Call it once for each window that is added.
 */
bool merge_reader_overlaps(struct merge_reader *reader, const struct snapshot *window);

/*
 * At the end: logs a problem and returns a negative errno, or counts the files that end early.
 * With `has_result`, each of those gets a note.
 */
int merge_reader_finish(struct merge_reader *reader, uint64_t *cut_files, bool has_result);

void merge_reader_log_why_empty(const struct merge_reader *reader);
void merge_reader_close(struct merge_reader *reader);

/* Rows, tasks and frames as JSON. Every section that has them writes and reads them here. */
#pragma once

#include "model/rows.h"
#include "json/field.h"

/* The groups of a row's keys. A table that includes them has its own conditions from ROW_OWN up. */
enum {
	ROW_WORK = 1 << 0,
	ROW_TASK = 1 << 1,
	ROW_EXITED = 1 << 2,
	ROW_PLACE = 1 << 3, /* its CPU and its host */
	ROW_IN_EVENT =
		1 << 4, /* a trace event has its own start_ns, so the task's has another key */
	ROW_HAS_START = 1 << 5,
	ROW_HAS_PROCESS = 1 << 6,
	ROW_ALONE = 1 << 7,
	ROW_SLEEP = 1 << 8,
	ROW_CGROUP = 1 << 9,
	ROW_HAS_UID = 1 << 10,
	ROW_OWN = 1 << 11,
};

extern const struct json_field json_row_keys[];

/* `groups` is a mask of the first five. */
void json_put_row_keys(struct json_object *object, const struct row *row, unsigned int groups);

/* For a row of any class that stands for whoever had a CPU. */
void json_put_culprit_keys(struct json_object *object, const struct row *culprit);

void json_put_sleep_keys(struct json_object *object, const struct row *row);

/* For stats that stand among a row's keys. */
extern const struct json_field json_stats_fields[];
void json_put_stats(struct json_object *object, const struct stats *stats,
		    const struct row *run_of);

/* `run_of` is the row if these are runtimes, and NULL if they are latencies. */
struct json_object *json_encode_stats(const struct stats *stats, const struct row *run_of);

/* For CUSTOM_FIELD(), on a pointer to stats. It stays NULL if nothing was counted. */
void json_get_runtime(struct scan *scan, void *stats);
void json_get_latency(struct scan *scan, void *stats);

/* Writes `,"KEY":[...]`. `put` adds the members that come before a row's CPU, host and latency. */
void json_write_rows(FILE *out, const char *key, const struct rows *rows, size_t max_rows,
		     void (*put)(struct json_object *, const struct row *, const struct measured *),
		     const struct measured *measured);

/* Sets what a row's keys imply, in a window that is grouped by `by`. Call it after the last key. */
void json_finish_row(struct row *row, unsigned int by);

/* Does that for each row, and counts the loss behind an [overflow] row if the file has not. */
void json_finish_rows(const struct rows *rows, struct snapshot *snapshot);

struct json_object *json_encode_frame(const struct frame *frame);
struct frame json_get_frame(struct scan *scan);

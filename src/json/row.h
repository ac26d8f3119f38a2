/* Rows, tasks and frames as JSON. Every section that has them writes and reads them here. */
#pragma once

#include "model/rows.h"
#include "json/get.h"
#include "json/put.h"

/* A task's identity. Its start time goes under `start_key`. */
void json_put_task(struct json_object *object, const struct task *task, const char *comm,
		   const char *start_key);
void json_put_work_keys(struct json_object *object, const struct row *row);

/* For a row of any class that stands for whoever had a CPU. */
void json_put_culprit_keys(struct json_object *object, const struct row *culprit);

/* `run_of` is the row if these are runtimes, and NULL if they are latencies. */
struct json_object *json_encode_stats(const struct stats *stats, const struct row *run_of);
struct json_object *json_encode_frame(const struct frame *frame);

/* Writes `,"KEY":[...]`. `put` adds the members that come before a row's CPU, host and latency. */
void json_write_rows(FILE *out, const char *key, const struct rows *rows, size_t max_rows,
		     void (*put)(struct json_object *, const struct row *, const struct measured *),
		     const struct measured *measured);

enum row_class json_get_class(struct scan *scan);

/* Reads the value if the key is one of a row's keys, and returns whether it was. */
bool json_get_row_key(struct scan *scan, struct word key, struct row *row);

/* Sets what the keys imply. Call it after the last of them. */
void json_finish_row(struct row *row);

struct row json_get_row(struct scan *scan, enum row_class class);
struct frame json_get_frame(struct scan *scan);

/* Counts the loss behind an [overflow] row, which a file of version 0.1.0 may not have counted. */
void json_count_overflow(struct snapshot *snapshot, const struct rows *rows);

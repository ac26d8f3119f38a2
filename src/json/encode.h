/* Writes snapshots and trace events as JSON Lines. docs/json.md describes the keys. */
#pragma once

#include "model/source.h"

#include <stdio.h>

/* The format's major version. It rises only if an older reader would misread a line. */
#define JSON_SCHEMA 1

struct json_object;

extern const char *const json_part_keys[CPU_PARTS];

/* With the schema and the type. */
struct json_object *json_new_line(const char *type);

/* Who a task is. Its start goes under `start_key`. */
void json_put_task_keys(struct json_object *object, const struct row *row, const char *start_key);
void json_put_work_keys(struct json_object *object, const struct row *row);

/* When, where and how a snapshot was measured, and what was lost. */
void json_put_head(struct json_object *object, const struct snapshot *snapshot);

/*
 * Writes one line, with at most `most` rows in each list. The keys of `extra`, which may be NULL,
 * are added to it.
 */
void json_write_window(FILE *out, const struct snapshot *snapshot, size_t max,
		       struct json_object *extra);

/* The sum of the windows before it, nested so that no one adds it to them by mistake. */
void json_write_rollup(FILE *out, const struct snapshot *sum);
void json_write_event(FILE *out, const struct trace_event *event);

/* The first line of a recording. */
struct json_object *json_new_header(const struct origin *origin, char *const *arguments,
				    size_t count);

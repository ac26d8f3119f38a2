/* Writes snapshots as JSON Lines. docs/json.md describes the keys. */
#pragma once

#include "model/snapshot.h"

#include <stdio.h>

#define JSON_SCHEMA 1

struct json_object;

/* Who a task is. */
void json_put_task_keys(struct json_object *object, const struct row *row);

/*
 * Writes one line, with at most `most` rows in each list. The keys of `extra`, which may be NULL,
 * are added to it.
 */
void json_write_window(FILE *out, const struct snapshot *snapshot, size_t most,
		       struct json_object *extra);

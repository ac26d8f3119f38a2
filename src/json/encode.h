/* Writes snapshots as JSON Lines. docs/json.md describes the keys. */
#pragma once

#include "model/snapshot.h"

#include <stdio.h>

#define JSON_SCHEMA 1

struct json_object;

/*
 * Writes one line, with the first `nr_rows` rows. The keys of `extra`, which may be NULL, are added
 * to it.
 */
void json_write_window(FILE *out, const struct snapshot *snapshot, size_t nr_rows,
		       struct json_object *extra);

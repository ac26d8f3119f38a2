/* A window as JSON: its own members, and then those of each section. See docs/json.md. */
#pragma once

#include "model/snapshot.h"
#include "json/field.h"

#define MAX_DEFERRED 16

/* What the sections get while a window or a batch is being read. */
struct json_reader {
	struct scan *scan;
	struct snapshot *snapshot;
	unsigned int wanted; /* a mask of sections; the others may skip their members */
	struct {
		struct word key;
		struct scan value;
	} deferred[MAX_DEFERRED];
};

struct json_object *json_encode_measured(const struct measured *measured);

/* Adds when, where and how a snapshot was measured, and what was lost. */
void json_put_head(struct json_object *object, const struct snapshot *snapshot);

/*
 * Writes one line, with at most `max_rows` in each list. The members of `extra`, which may be NULL,
 * are added to it.
 */
void json_write_window(FILE *out, const struct snapshot *snapshot, size_t max_rows,
		       struct json_object *extra);

/* Writes the sum of the preceding windows, nested so that nobody counts it as a window. */
void json_write_rollup(FILE *out, const struct snapshot *sum);

/* Writes a line for each entry. */
void json_write_batch(FILE *out, const struct snapshot *batch);

/* For CUSTOM_FIELD(). It adds to what is there. */
void json_get_measured(struct scan *scan, void *measured);

struct snapshot *json_get_window(struct scan *scan, unsigned int wanted);

/* The section that owns a member or, if `streamed`, a type of line. SECTIONS if there is none. */
enum section json_section_of(struct word key, bool streamed);

/* Skips a member's value for now, since it depends on members that may come later. */
void json_defer(struct json_reader *reader, struct word key);

/* Calls `get` with reader->scan at a deferred member's value. Returns false if it has none. */
bool json_get_deferred(struct json_reader *reader, const char *key,
		       void (*get)(struct json_reader *reader));

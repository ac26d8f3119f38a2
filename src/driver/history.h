/* The recent windows, in bounded memory. Live, the oldest give way; a file's are merged in pairs.
 */
#pragma once

#include "model/snapshot.h"

#include <stdatomic.h>

struct trend_point;

/* The window never changes, so another thread may read it while it holds it. */
struct history_entry {
	atomic_size_t refcount;
	struct snapshot *window;
	bool dropped;	/* it came too late to be shown as new */
	uint64_t order; /* live, its start; a file's come in order, on any clocks */
	size_t parts;	/* that were merged into it */

	/* For trend.c. */
	struct trend_point *points;
	size_t nr_points;
	unsigned int points_kind;
};

struct history {
	bool keeps_all;
	struct history_entry **at; /* in order */
	size_t count;
	size_t capacity;
	size_t bytes;
	uint64_t added;
};

struct history_entry *history_entry_get(struct history_entry *entry);
void history_entry_put(struct history_entry *entry);

/* Takes over the window. The result has it, and lasts until the next call unless it is held. */
struct history_entry *history_add(struct history *history, struct snapshot *window, bool dropped);

/* The place of the last window that began no later than this one; 0 if there is none. */
size_t history_place(const struct history *history, const struct history_entry *entry);
void history_release(struct history *history);

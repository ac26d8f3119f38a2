/* Recent windows, in bounded memory. Live, the oldest are evicted; a file's are merged in pairs. */
#pragma once

#include "model/snapshot.h"

#include <stdatomic.h>

/* The window never changes, so any thread that holds a reference may read it. */
struct history_entry {
	atomic_size_t refcount;
	struct snapshot *window;
	bool dropped;	/* it came too late to be shown as new */
	uint64_t order; /* live, the start time; for files, a sequence number */
	size_t parts;	/* the number of windows that were merged into it */

	/* A cache for the history's user. It is freed with the entry. */
	struct trend_point *points;
	size_t nr_points;
	unsigned int points_kind;
};

struct history {
	bool keeps_all;
	struct history_entry **at; /* in order */
	size_t count;
	size_t bytes;
	uint64_t added;
};

struct history_entry *history_entry_get(struct history_entry *entry);
void history_entry_put(struct history_entry *entry);

/* Takes over the window. Returns a borrowed entry, which the next call may evict. */
struct history_entry *history_add(struct history *history, struct snapshot *window, bool dropped);

/* The index of the last entry that began no later than this one; 0 if there is none. */
size_t history_place(const struct history *history, const struct history_entry *entry);
void history_release(struct history *history);

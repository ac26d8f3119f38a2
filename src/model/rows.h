/* A table of rows, and the operations that the sections made of rows have in common. */
#pragma once

#include "model/row.h"
#include "model/snapshot.h"
#include "util/mem.h"

/* A row with its stats and names, and the slack of the array that it is in. */
#define ROW_BYTES 768

/* Rows are sorted only when their number has doubled, so a merge costs about its window's size. */
#define NEXT_COALESCE(count) (2 * (count) + 1024)

/* The losses that affect runtimes and latencies. */
#define ROW_LOSSES                                                                                 \
	(LOSS(TASK_HIST) | LOSS(TASK_IDS) | LOSS(FOLDED_ROWS) | LOSS(QUEUE_TABLE) | LOSS(SWITCH) | \
	 LOSS(UNSEEN))

struct query;

/* A key may have several rows until rows_coalesce_table(). */
struct rows {
	struct row *at;
	size_t count;
	size_t coalesce_at;
	uint64_t next_order;
	struct names names;
};

#define for_each_row(each, table) array_for_each(each, (table)->at, (table)->count)

/* Copies the row's strings, and takes over its stats. */
void rows_add(struct rows *rows, const struct row *row);

/* Adds copies of the rows of a later window. */
void rows_append(struct rows *into, const struct rows *from);

void rows_coalesce_table(struct rows *rows);

/* Drops the rows for which `keep` is false. */
void rows_keep(struct rows *rows, row_predicate keep, const void *context);

/* Moves the strings to a new pool, which frees those that no row uses any more. */
void rows_prune_names(struct rows *rows);

struct snapshot_size rows_size(const struct rows *rows);
void rows_rebase(struct rows *rows, const char *host, uint64_t shift_ns);

/* The keys that stored rows keep for a query. Rows that were saved in groups keep those. */
unsigned int rows_kept_keys(const struct snapshot *snapshot, const struct query *query);

/* Drops the amounts that the snapshot no longer measures, unwanted keys, and rows left empty. */
void rows_project(struct rows *rows, const struct snapshot *snapshot, const struct query *query);

/* See snapshot_evict(). */
void rows_evict(struct rows *rows, size_t max_bytes, uint64_t lost[LOSSES]);

enum eviction {
	EVICT_DETAILS, /* ids, queuers and callers */
	EVICT_ALL,     /* every key: the entry goes under [overflow] */
	EVICTIONS,
};

/* The part of `max_bytes` that is for the rows, if their long strings shrink in proportion. */
size_t rows_room(size_t max_bytes, size_t count, const struct names *names);

/* One round of eviction. Keeps the largest rows that fit in `max_bytes`, with room to spare. */
void rows_evict_smallest(struct row **rows, size_t count, size_t max_bytes, enum eviction eviction,
			 uint64_t lost[LOSSES]);

void rows_update_tasks(struct rows *rows, task_updater *update, void *context);
void rows_release(struct rows *rows);

/*
 * The rows of a page's tables. Their keys are held once, and any number of lists of cells point at
 * them. web/why/rows.js reads what is written here.
 */
#pragma once

#include "util/hash.h"

#include <stdio.h>

#define KEY_FIELDS 4

enum page_table {
	TABLE_TASKS,
	TABLE_CGROUPS,
	TABLE_WORK,
	TABLE_BLAME,
	TABLE_SLEEPS,
	TABLE_PROCESSES,
	TABLE_WAITS, /* a histogram, so it is never cut */
	PAGE_TABLES,
};

struct row_name {
	enum page_table table;
	bool is_target;
	const char *fields[KEY_FIELDS]; /* each may be NULL */
	int pid;			/* not a key; shown while all that has the key agrees */
};

struct row_values {
	uint64_t running_ns;
	uint64_t waiting_ns;
	uint64_t asleep_ns;
	uint64_t count;
	uint64_t max_ns;
};

struct row_cell {
	struct row_key *key; /* holds a reference */
	struct row_values values;
};

struct row_cells {
	struct row_cell *at;
	size_t count;
	size_t nr_coalesced;
};

/* A zeroed struct is an empty table, and so is one whose lists have all been released. */
struct row_table {
	struct row_key *keys;
	uint64_t nr_added;
};

void cells_add(struct row_table *table, struct row_cells *list, const struct row_name *name,
	       struct row_values values);

/* Empties `from`. */
void cells_move(struct row_cells *into, struct row_cells *from);

/*
 * Leaves one cell for each key. Each table keeps its `max_rows` largest rows of the target, and as
 * many of other tasks. The rest of either kind are summed in a row that has no name.
 */
void cells_cut(struct row_table *table, struct row_cells *list, size_t max_rows);

void cells_release(struct row_table *table, struct row_cells *list);

/* Writes a JSON array, and numbers the keys for cells_write(). */
void row_table_write(FILE *out, struct row_table *table);

/* Writes a JSON string. Times are in microseconds. */
void cells_write(FILE *out, const struct row_cells *list);

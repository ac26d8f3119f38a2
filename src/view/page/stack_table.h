/*
 * The stacks of a flame graph. Their call paths form one tree, and any number of lists of samples
 * point into it. web/flame/stacks.js reads what flame_data_write() writes.
 */
#pragma once

#include "data/profile/profile.h"
#include "util/hash.h"

#include <stdio.h>

/* Stands for the frames that were dropped to fit. */
#define FRAME_THINNED "[thinned]"

#define ROOT_NODE 0
#define MAX_SUBSETS (2 * MAX_PERF_EVENTS)

/* A function, or a name that is no code: a command, a context or a marker. */
struct flame_symbol {
	UT_hash_handle hh;
	uint32_t index;
	char *origin; /* "other", "user", "kernel" or the runtime; then a space and the file */
	char name[];  /* the key goes on after the NUL, with all or part of the origin */
};

struct flame_node {
	uint32_t parent; /* always an earlier node */
	uint32_t symbol;
};

struct flame_sample {
	uint32_t node;
	uint8_t state;
	uint8_t class;
	uint8_t subset; /* the page's own, such as the event; under MAX_SUBSETS */
	struct count count;
};

struct flame_samples {
	struct flame_sample *at;
	size_t count;
	size_t nr_coalesced;
	unsigned int detail; /* it keeps paths that are 2^detail times smaller than `min_share` */
};

/* A zeroed struct is an empty table. */
struct stack_table {
	bool merges_files; /* functions of one name are one symbol, as two builds in a diff need */
	double min_share;  /* the largest that it was thinned to; or 0 */

	struct flame_symbol *by_key;
	struct flame_symbol **symbols;
	size_t nr_symbols;
	size_t name_bytes;

	struct flame_node *nodes;
	size_t nr_nodes;
	uint32_t *index; /* open addressing; ROOT_NODE marks an empty entry */
	size_t index_size;
};

/* A table with all the lists that point into it. */
struct flame_data {
	struct stack_table *table;
	struct flame_samples **lists;
	size_t nr_lists;
};

/* Adds the stacks of one profile. The table must not be thinned meanwhile. */
struct stack_adder {
	struct stack_table *table;
	const struct profile *profile;
	uint32_t *symbols; /* for each frame, 1 + its symbol; or 0 */
};

struct stack_adder stack_adder_new(struct stack_table *table, const struct profile *profile);
void stack_adder_release(struct stack_adder *adder);

/* Adds the command and the frames under `parent`, and returns the node of the leaf. */
uint32_t stack_adder_add(struct stack_adder *adder, uint32_t parent, const struct stack *stack);

/* These two find or add. */
uint32_t stack_table_label(struct stack_table *table, const char *name);
uint32_t stack_table_child(struct stack_table *table, uint32_t parent, uint32_t symbol);

void stack_table_release(struct stack_table *table);

void flame_samples_add(struct flame_samples *list, struct flame_sample sample);

/* Leaves one sample for each key, in the order of the nodes. */
void flame_samples_coalesce(struct flame_samples *list);

/* Drops the nodes and symbols that no list uses. The rest get new indexes. */
void flame_data_sweep(const struct flame_data *data);

/* In stack_thin.c. A cheap estimate of what flame_data_write() would write. */
size_t flame_data_estimate(const struct flame_data *data);

/*
 * Coalesces the lists, and cuts the smallest call paths short until the JSON fits. No total
 * changes: such a path goes on with FRAME_THINNED and then, unless that too is small, its leaf.
 */
void flame_data_fit(const struct flame_data *data, size_t max_bytes);

/* In stack_json.c. A json_writer for a struct flame_data, whose lists must be coalesced. */
void flame_data_write(FILE *out, const void *context);

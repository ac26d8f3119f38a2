/* A question about an offset in an object, and its answer. */
#pragma once

#include "symbols/object.h"

#define MAX_INLINES 64

struct inlined {
	char *name;
	char *line; /* or NULL */
};

struct symbol_query {
	struct object *object; /* NULL to skip the query */
	uint64_t offset;

	/* The results, each NULL if it is unknown. query_release() frees them. */
	char *name;
	char *line;		 /* "file.c:12" */
	struct inlined *inlines; /* the innermost first */
	size_t nr_inlines;
	const char *build_id; /* the object's */

	/* For Go code, with `by_frame_pointer`. */
	bool lacks_frame;
	char *callee; /* of the direct call that ends at this offset */
	uint64_t callee_offset;

	/*
	 * Where the code is, or 0. In a file, it is the start of a function that has no name. For a
	 * JIT, whose offsets say more than that, it is the address.
	 */
	uint64_t found_at;

	/* Set in one query of each file that is gone, changed, or was abandoned. */
	bool unreadable;
};

struct resolve_options {
	bool lines;
	bool inlines;
	bool debuginfod;       /* debug files may come from the servers in $DEBUGINFOD_URLS */
	bool by_frame_pointer; /* the stacks were walked so */
};

static inline bool options_need_dwarf(struct resolve_options options)
{
	return options.lines || options.inlines;
}

/* The queries of one object, in order of offset. */
struct query_batch {
	struct object *object;
	struct symbol_query *queries;
	size_t count;
	struct resolve_options options;
};

/* Returns the index of the first query at or above the offset. */
size_t queries_lower_bound(const struct symbol_query *queries, size_t count, uint64_t offset);

/* Gives a query its own copy of another's results. */
void query_copy(struct symbol_query *query, const struct symbol_query *answer);
void query_release(struct symbol_query *query);

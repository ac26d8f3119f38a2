/* Symbolizes offsets in objects, with one thread for each object at a time. */
#pragma once

#include "symbols/object.h"

struct inlined {
	char *name;
	char *line; /* or NULL */
};

struct symbol_query {
	struct object *object; /* NULL to skip the query */
	uint64_t offset;

	/* The results, each NULL if it is unknown. `name` and `line` are to be freed. */
	char *name;
	char *line; /* "file.c:12" */
	const char *build_id;
	struct inlined *inlines; /* the innermost first; all to be freed */
	size_t nr_inlines;

	/* Set in one query of each file that is gone, changed, or was abandoned after a signal. */
	bool unreadable;
};

struct resolve_options {
	bool lines;
	bool inlines;
	bool debuginfod; /* debug files may come from the servers in $DEBUGINFOD_URLS */
};

/* The queries of one object, in order of offset. */
struct query_batch {
	struct object *object;
	struct symbol_query *queries;
	size_t count;
	struct resolve_options options;
};

void symbols_resolve(struct symbol_query *queries, size_t count, struct resolve_options options);

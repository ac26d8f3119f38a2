/* Turns places in objects into function names and source lines, several objects at a time. */
#pragma once

#include "symbols/object.h"

struct inlined {
	char *name;
	char *line; /* or NULL */
};

struct symbol_query {
	struct object *object; /* NULL to pass it over */
	uint64_t offset;

	/* The answers, each NULL if it is not known. The first two are to be freed. */
	char *name;
	char *line; /* "file.c:12" */
	const char *build_id;
	struct inlined *inlines; /* the innermost first; all to be freed */
	size_t nr_inlines;

	/* Set in one query of a file that is gone, has changed, or took too long after a signal. */
	bool unreadable;
};

struct resolve_options {
	bool lines;
	bool inlines;
	bool debuginfod; /* debug files may come from the servers in $DEBUGINFOD_URLS */
};

void symbols_resolve(struct symbol_query *queries, size_t count, struct resolve_options options);

/* A source that reads one file: a recording or a perf.data. Several are merged into one source. */
#pragma once

#include "model/source.h"

/* A batch from a file has at most this many entries. */
#define MAX_BATCH 1024

/* Where the symbols of a perf.data are. Each may be NULL. */
struct symbol_paths {
	const char *symfs;
	const char *kallsyms;
	const char *vmlinux;
	const char *cache;
};

/* How files are read. What is read from them is in the query. */
struct file_settings {
	const char **paths; /* ends in NULL */
	struct span span;
	struct symbol_paths symbols;
	unsigned int row_limit; /* see snapshot_compact(); 0 for the default */
};

/*
 * It differs from other sources in two ways. Its SOURCE_LAST comes after the last window, with no
 * snapshot. And it logs nothing, but sets `problem`, since damage after the chosen time is no
 * error.
 */
struct file_source {
	struct source source;

	/* The owner sets these before start(), which may be NULL. */
	const struct query *query;
	struct span span; /* anchored; the source may skip what is outside it */

	char *problem;		/* why it cannot be read on, to follow the file's name; or NULL */
	bool has_stacks;	/* set only by a perf.data; a recording's windows show it */
	bool ends_early;	/* it was cut off, or is still being written */
	bool is_size_limited;	/* --keep-size dropped data that --keep would have kept */
	char *missing_segments; /* a glob for the segments that its header names, if none is here */
};

/* Where snapshots come from. One loop drives any source into any view through this interface. */
#pragma once

#include "model/events.h"
#include "model/query.h"
#include "model/snapshot.h"
#include "util/span.h"
#include "util/units.h"

#define ORIGIN_TEXT_SIZE 256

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

/* Where a source's data is from. Of several files, it describes the earliest. */
struct origin {
	char host[ORIGIN_TEXT_SIZE]; /* texts are empty and numbers 0 where they are not known */
	char kernel[ORIGIN_TEXT_SIZE];
	unsigned int cpus;
	uint64_t wall_ns; /* when it begins */
	struct measured measured;
	bool several_hosts;
	bool from_perf;
	bool whole_run; /* it lasts as long as a command took to do its work */
};

enum source_status {
	SOURCE_WAIT, /* nothing yet: poll the descriptor */
	SOURCE_EVENTS,
	SOURCE_WINDOW, /* more will follow */
	SOURCE_LAST,   /* the last window */
	SOURCE_FAILED, /* the cause is logged */
};

/* The status says which one is set. The caller frees it. */
struct parcel {
	struct snapshot *window;
	struct events *events;
};

struct source {
	int fd;		      /* readable when next() may have something; -1 if that never waits */
	struct origin origin; /* whole after start() */

	/* Begins the first window. Logs the cause and returns a negative errno on failure. */
	int (*start)(struct source *source);

	/* Windows come in order of time, and trace events before the end of the run. */
	enum source_status (*next)(struct source *source, struct parcel *parcel);

	/* Ends the present window now. With `last`, no other follows. NULL for a file. */
	void (*end_window)(struct source *source, bool last);

	void (*close)(struct source *source);
};

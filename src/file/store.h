/*
 * Where a recording's gzip members go: a pipe, a file, or with --keep a file and its segments. An
 * append to a file is whole or leaves no trace, so it can be tried again.
 */
#pragma once

#include "file/segments.h"
#include "model/source.h"
#include "util/outfile.h"

#include <sys/stat.h>

struct member {
	char *bytes;
	size_t size;
	uint64_t length_ns; /* of the window that it ends with; or 0 */
	uint64_t end_wall_ns;
};

struct store {
	struct outfile file;
	char *path; /* NULL for standard output */
	int fd;	    /* that the next member goes to */
	bool on_disk;
	struct json_object *header; /* until it is written */

	/* With --keep. */
	uint64_t keep_ns;
	const char *wanted_path;
	struct segments segments;
	uint64_t end_wall_ns; /* of the last window */
};

/* Takes over the header. Logs the cause and returns a negative errno on failure. */
int store_open(struct store *store, const char *path, bool replace, uint64_t keep_ns,
	       struct json_object *header);

/* These return 0 or a negative errno. Until the header is written, each append tries it first. */
int store_write_header(struct store *store);
int store_append(struct store *store, const struct member *member, bool sync);

/* Appends the last line. */
int store_finish(struct store *store);

/* A file that was not committed is undone. */
int store_close(struct store *store);

bool store_is_full(int err);

/* With --keep: appends to the file itself or to a segment from now on. Takes over `fd`. */
void store_write_to(struct store *store, int fd);

/* With --keep, once `file` is a new and empty one: begins a recording there. */
void store_restart(struct store *store);

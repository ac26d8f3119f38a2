/*
 * Where a recording's gzip members go: a pipe, a file, or with --keep a file and its segments. A
 * failed append to a file is undone, so it can be retried.
 */
#pragma once

#include "file/segments.h"
#include "model/source.h"
#include "util/outfile.h"

#include <sys/stat.h>

struct member {
	char *bytes;
	size_t size;
	uint64_t length_ns; /* of the window that ends the member; or 0 */
	uint64_t end_wall_ns;
};

struct store {
	struct outfile file;
	char *path; /* NULL for standard output */
	int fd;	    /* receives the next member */
	bool on_disk;
	struct json_object *header; /* NULL once it is written */

	/* With --keep. */
	uint64_t keep_ns;
	const char *wanted_path;
	struct segments segments;
	uint64_t end_wall_ns; /* of the last window */
};

/* Takes ownership of the header. Logs the cause and returns a negative errno on failure. */
int store_open(struct store *store, const char *path, bool replace, uint64_t keep_ns,
	       struct json_object *header);

/* These return 0 or a negative errno. Until the header is written, each append tries it first. */
int store_write_header(struct store *store);
int store_append(struct store *store, const struct member *member, bool sync);

/* Appends the end line. */
int store_finish(struct store *store);

/* Removes or restores a file that was not committed. */
int store_close(struct store *store);

bool store_is_full(int err);

/* With --keep: sends later appends to `fd`, the main file or a segment. Takes ownership of `fd`. */
void store_write_to(struct store *store, int fd);

/* With --keep: starts a new recording in `file`, which must be empty. */
void store_restart(struct store *store);

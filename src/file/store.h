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
	struct stat rights;    /* that the segments have */
	uint64_t end_wall_ns;  /* of the last window */
	uint64_t min_bytes;    /* that a full disk must leave of the recording; 0 before one */
	uint64_t postponed_ns; /* of recording, until a rotation that failed is tried again */
	bool taken;	       /* the user has moved or linked FILE, so it keeps all its data */
};

/* Takes over the header. Logs the cause and returns a negative errno on failure. */
int store_open(struct store *store, const char *path, bool replace, uint64_t keep_ns,
	       struct json_object *header);

/* The functions below that return an int give 0 or a negative errno. */
int store_write_header(struct store *store);

/* With --keep, a full disk costs the oldest segments, down to half of the recording. */
int store_append(struct store *store, const struct member *member, bool sync);

/* After each window, with --keep: drops what has expired. Returns whether a rotation is due. */
bool store_expire(struct store *store);

/* Goes on in another file, so positions in this one become void. */
void store_rotate(struct store *store);

/* Writes the last line. */
int store_finish(struct store *store);

/* Joins the segments, if there is room. A file that was not committed is undone. */
int store_close(struct store *store);

bool store_is_full(int err);

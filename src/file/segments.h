/*
 * The files of a recording that is being made with --keep. Not every file system can drop the start
 * of a file, so later intervals go to segments beside it, which can be removed one by one.
 *
 *   FILE                      the header, and the first intervals until they expire
 *   FILE.ID.000000000004711   the bytes of the body from that offset on
 *
 * FILE is never renamed. Its header is padded and not compressed, so that it can be rewritten in
 * place, and it holds ID and the offset of FILE's own part of the body. A join appends the
 * segments to FILE. If a join is interrupted, FILE and the next segment overlap, and readers use
 * the segment.
 */
#pragma once

#include "util/outfile.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define SEGMENTS_ID_DIGITS 8

/* The header has this key if the data before its time was dropped for its size, not for its age. */
#define HEADER_SIZE_LIMITED "size_limited"

struct file_segment {
	char *name; /* NULL for FILE */
	uint64_t offset;
	uint64_t size;

	/* These two are known only to the recorder that wrote the segment. */
	uint64_t length_ns;
	uint64_t wall_ns;
};

struct segments {
	int fd;	       /* of FILE; borrowed */
	int directory; /* or -1 */
	char *name;    /* of FILE in that directory */
	struct json_object *header;
	size_t header_text_bytes;
	off_t body_at;
	char id[SEGMENTS_ID_DIGITS + 1]; /* empty while the recording is one file */

	struct file_segment *at; /* in order, with FILE first */
	size_t count;
};

/* For a new, empty file. Takes ownership of the header; see segments_write_header(). */
void segments_init(struct segments *segments, const struct outfile *file,
		   struct json_object *header);

/* Returns whether the header names segments. Call segments_release() in either case. */
bool segments_find(struct segments *segments, int fd, const char *path);
void segments_release(struct segments *segments);

/* Whether the segments are named after FILE. They are not if FILE is a copy. */
bool segments_are_own(const struct segments *segments);

/* These return a descriptor or 0, or else a negative errno. */
int segments_write_header(struct segments *segments);
int segments_open(const struct segments *segments, size_t index);
int segments_add(struct segments *segments, uint64_t wall_ns);
int segments_restore_last(const struct segments *segments, int removed_fd);
int segments_join(struct segments *segments);

struct file_segment *segments_last(const struct segments *segments);

/* The index of the oldest file that has data. */
size_t segments_oldest(const struct segments *segments);

/* Drops the oldest data, which must not be in the last file. Returns 0 or a negative errno. */
int segments_drop_oldest(struct segments *segments, bool is_size_limited);

/* Unlinks the segments, and keeps FILE. */
void segments_remove(struct segments *segments);

/* outfile_commit(), which also removes the segments of a recording that it replaces. */
int segments_commit_over(struct outfile *file);

/* Gives the segments the owner, group and mode of FILE. */
void segments_copy_rights(const struct segments *segments);

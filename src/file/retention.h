/*
 * --keep: decides when a store starts a segment and which data it drops, and handles a file that
 * the user moves, links or removes during the recording. Without --keep, these functions do
 * nothing.
 */
#pragma once

#include "file/store.h"

/* Starts zeroed, except for the first two members. */
struct retention {
	struct store *store;
	uint64_t max_bytes; /* --keep-size; or 0 */
	bool has_noted_size;
	struct stat rights; /* the owner and mode last given to the segments */
	uint64_t min_bytes; /* to keep even on a full disk; 0 until the disk fills */
	uint64_t retry_ns;  /* when a rotation that failed may be tried again */
};

/* How many bytes the time of --keep may take, if none of it is to be dropped for its size. */
uint64_t retention_bytes_per_keep(const struct retention *retention);

/* Call it before each append. Drops the oldest data that --keep-size would have no room for. */
void retention_reserve(struct retention *retention, size_t bytes);

/* Call it after each window. Drops expired data, and returns whether a rotation is due. */
bool retention_expire(struct retention *retention);

/* The store may switch to another file, which invalidates saved file offsets. */
void retention_rotate(struct retention *retention);

/* Drops the oldest data from a full disk. Returns false if no more may be dropped. */
bool retention_make_room(struct retention *retention);

/* Joins the segments if there is room. Returns a negative errno if removed data is not restored. */
int retention_end(struct retention *retention);

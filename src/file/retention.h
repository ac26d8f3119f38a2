/*
 * --keep: decides when a store starts a segment and which data it drops, and looks after a file
 * that the user moves, links or removes meanwhile. Without --keep, each of these does nothing.
 */
#pragma once

#include "file/store.h"

/* Begin with all zeros but the store. */
struct retention {
	struct store *store;
	struct stat rights; /* that the segments have */
	uint64_t min_bytes; /* that a full disk must leave of the recording; 0 before one */
	uint64_t retry_ns;  /* when a rotation that failed may be tried again */
};

/* After a window: drops what has expired. Returns whether a rotation is due. */
bool retention_expire(struct retention *retention);

/* The store may go on in another file, so positions in this one become void. */
void retention_rotate(struct retention *retention);

/* For a full disk: drops the oldest data. Returns false if no more may go. */
bool retention_make_room(struct retention *retention);

/* Joins the segments if there is room. Returns a negative errno if data is left with no name. */
int retention_end(struct retention *retention);

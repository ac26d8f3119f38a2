/*
 * A gzip member with no text, whose extra field says how far ahead the sum of the next windows is.
 * It is written blank, and filled in once that sum is on the disk.
 */
#pragma once

#include "util/span.h"

#include <sys/types.h>

struct seek_index {
	off_t to;	      /* the member that has the sum */
	off_t end;	      /* of that member */
	struct instant first; /* of anything that lies between */
	struct instant last;
	uint32_t crc; /* of the bytes between, and of that member */
};

/* To be freed. */
char *seek_index_blank(size_t *size);

/* Works out the checksum itself. If the write fails, a reader finds it still blank. */
void seek_index_fill(int fd, off_t at, struct seek_index seek_index);

/* Returns false unless one that is filled in stands there, and its sum is whole in the file. */
bool seek_index_read(int fd, off_t at, off_t size, struct seek_index *seek_index);

/* Whether what it passes over is as it was written. */
bool seek_index_is_sound(int fd, off_t at, const struct seek_index *seek_index);

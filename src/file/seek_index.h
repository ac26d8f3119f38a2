/*
 * A seek index is an empty gzip member whose extra field points to the rollup of the windows that
 * follow. It is written blank, and filled in once the rollup is on the disk.
 */
#pragma once

#include "util/span.h"

#include <sys/types.h>

struct seek_index {
	off_t to;	      /* offset of the rollup's member */
	off_t end;	      /* offset of its end */
	struct instant first; /* the time covered by the skipped windows and events */
	struct instant last;
	uint32_t crc; /* of the skipped bytes and the rollup's member */
};

/* Returns the bytes of a blank index, which the caller frees. */
char *seek_index_blank(size_t *size);

/* Computes `crc` itself. If the write fails, the index stays blank. */
void seek_index_fill(int fd, off_t at, struct seek_index seek_index);

/* Returns false unless a filled-in index is at `at`, and its rollup lies within the file. */
bool seek_index_read(int fd, off_t at, off_t size, struct seek_index *seek_index);

/* Searches from an offset for the next such index. Returns its offset, or -1. */
off_t seek_index_find(int fd, off_t from, off_t size, struct seek_index *seek_index);

/* Checks the skipped bytes and the rollup against the index's CRC. */
bool seek_index_verify(int fd, off_t at, const struct seek_index *seek_index);

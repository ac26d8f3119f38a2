/* Reads what is new in the files in which a JIT names its code: a perf map, or a jitdump. */
#pragma once

#include "symbols/jit/index.h"

#include <stdio.h>
#include <sys/stat.h>

/* How far a file has been read. Zeroed at first. */
struct jit_cursor {
	off_t at;
	struct stat file;
	unsigned int checksum; /* of the first and the last bytes that were read */
};

struct jit_reading {
	struct jit_index *index;
	struct jit_cursor *cursor;
	FILE *file;
	struct stat info;
	uint64_t since_ns; /* when the file was last read: the birth of a function that has no time
			    */
	bool uses_times;   /* the samples are on the monotonic clock, like a jitdump's records */
	bool takes_partial_line;
};

/* Each returns false if the index is full. */
bool perf_map_read(const struct jit_reading *reading);
bool jitdump_read(const struct jit_reading *reading);

/* Plays bytes as a file would be played, for the tests and the fuzzer. */
#pragma once

#include "data/events/events.h"
#include "model/file_source.h"

struct played {
	struct snapshot *sum; /* NULL if the file was refused */
	struct events *events;
	size_t windows;
};

/* What `kwork record -i` asks for. */
struct query query_for_everything(void);

/* The caller frees both parts. */
struct played play_bytes(const void *bytes, size_t size, const struct query *query,
			 struct symbol_paths symbols);
void played_free(struct played played);

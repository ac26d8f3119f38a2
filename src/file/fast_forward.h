/* Reads a recording from some time on, at a cost that hardly depends on what comes before. */
#pragma once

#include "file/recording.h"

/* Opens the recording and begins it, unless it has a problem. `from_ns` is monotonic. */
struct recording *fast_forward_open(const char *path, uint64_t from_ns, unsigned int sections,
				    struct progress *progress);

/* Like the source's next(). It may still return data from before that time, rollups included. */
enum source_status fast_forward_next(struct recording *recording, struct snapshot **snapshot);

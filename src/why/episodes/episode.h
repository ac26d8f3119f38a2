/* A stretch of a file's time that was unusual for some task or handler. */
#pragma once

#include "model/snapshot.h"

struct episode {
	uint64_t start_ns; /* monotonic */
	uint64_t end_ns;
	uint64_t lost_ns;
	struct snapshot *snapshot; /* the sum of the windows that it touches */
};

struct episodes {
	struct episode *at; /* in order of time */
	size_t count;
};

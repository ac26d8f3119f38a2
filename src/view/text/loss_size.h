/* The share of a result that a loss affects, where that can be known. */
#pragma once

#include "model/snapshot.h"

struct loss_size {
	const char *whole; /* "the samples" in "5% of the samples"; NULL if unknown */
	double percent;
	uint64_t ns; /* or 0 */
};

struct loss_size loss_size_of(const struct snapshot *snapshot, enum loss loss);

/* Whether the loss is known to be under 0.1%. */
bool loss_is_minor(const struct snapshot *snapshot, enum loss loss);

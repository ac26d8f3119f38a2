/* How much of a result a loss bears on, where that can be known. */
#pragma once

#include "model/snapshot.h"

struct loss_size {
	const char *whole; /* what the share is of, as in "5% of the samples"; NULL if it is not
			      known */
	double percent;
	uint64_t ns; /* or 0 */
};

struct loss_size loss_size_of(const struct snapshot *snapshot, enum loss loss);

/* Whether it is known to be under 0.1%. */
bool loss_is_minor(const struct snapshot *snapshot, enum loss loss);

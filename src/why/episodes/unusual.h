/* Picks the stretches of a series that are unusual for its subject. */
#pragma once

#include "why/episodes/series.h"

struct outlier {
	const struct series *series;
	struct sample sum;
	bool is_own_demand; /* a wait during an unusual rate of the same subject's CPU time */
};

struct outliers {
	struct outlier *at;
	size_t count;
};

/* Adds those that overlap `chosen`. */
void unusual_find(struct series *series, struct interval chosen, struct outliers *found);

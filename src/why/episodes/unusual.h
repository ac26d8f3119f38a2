/* Picks the stretches of a series that are unusual for its subject. */
#pragma once

#include "why/episodes/series.h"

struct outlier {
	const struct series *series;
	struct sample sum;
};

struct outliers {
	struct outlier *at;
	size_t count;
};

void unusual_find(struct series *series, struct outliers *found);

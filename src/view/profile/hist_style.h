/* How a profile's hist report should look. */
#pragma once

#include "data/profile/hist.h"

enum chain_layout {
	CHAIN_NONE,
	CHAIN_GRAPH,
	CHAIN_FLAT,
	CHAIN_FRACTAL,
	CHAIN_FOLDED,
};

enum chain_value {
	VALUE_PERCENT,
	VALUE_PERIOD,
	VALUE_COUNT,
};

struct chain_style {
	enum chain_layout layout;
	enum chain_value value;
	double threshold; /* percent */
	size_t limit;	  /* of each list of siblings; 0 for none */
};

struct hist_style {
	struct hist_spec spec; /* but for its events */
	struct chain_style chains;
	double percent_limit;
	const char *separator; /* or NULL for aligned columns */
	bool samples;
	bool periods;
	bool one_group; /* events share a table also if they were not sampled as a group */
};

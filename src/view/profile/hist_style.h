/* The layout of a profile's report. As in perf, a "hist" is its table of rows. */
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
	struct hist_spec spec; /* each table sets its own events */
	struct chain_style chains;
	double percent_limit;
	const char *separator; /* or NULL for aligned columns */
	bool samples;
	bool periods;
	bool one_group; /* --group: one table for all events, even ungrouped ones */
	bool hierarchy; /* one level of rows for each key */
	bool hot_paths; /* for people, one tree replaces the call graphs of the rows */
	bool header;
	bool header_only;

	/* Only while the options are parsed. */
	bool layout_is_chosen; /* an option asked for perf's call graphs */
	bool inverted;
	bool has_short_u;
};

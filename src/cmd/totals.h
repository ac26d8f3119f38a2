/* What top, report and latency share: their options, and the query that these make. */
#pragma once

#include "cmd/command.h"

/* The argument is one more option group, or an empty entry. */
#define TOTALS_GROUPS(...)                                                                         \
	((const struct option_group[]){                                                            \
		{ window_options, WINDOW_HEADING },                                                \
		{ input_options, INPUT_HEADING },                                                  \
		{ filter_options, "What to measure:" },                                            \
		{ target_options, NULL },                                                          \
		{ name_options, NULL },                                                            \
		{ table_options, "Rows and columns:" },                                            \
		{ output_options, "Output:" },                                                     \
		{ cmdline_options, NULL },                                                         \
		{ limit_options, LIMIT_HEADING },                                                  \
		__VA_ARGS__,                                                                       \
		{ 0 },                                                                             \
	})

int totals_run(struct options *options);

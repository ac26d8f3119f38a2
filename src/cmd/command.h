/* The commands, each of which is defined in a file of its own. */
#pragma once

#include "cmd/options/options.h"

struct command {
	const char *name;
	const char *summary; /* one line, as in the README */
	const char *doc;     /* see options_parse() */
	const struct option_group *groups;
	struct options defaults;
	int (*run)(struct options *options); /* returns the exit status */
};

extern const struct command command_why, command_top, command_report, command_latency,
	command_timehist, command_profile, command_blame, command_offcpu, command_record,
	command_diff, command_serve, command_check;

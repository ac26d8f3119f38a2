/* The commands, each of which is defined in a file of its own. */
#pragma once

struct command {
	const char *name;
	const char *question; /* that it answers */

	/* argv[0] is the name for messages. Returns the exit status. */
	int (*run)(int argc, char **argv);
};

extern const struct command command_top, command_report, command_latency, command_timehist,
	command_profile, command_blame, command_record, command_diff, command_serve, command_check;

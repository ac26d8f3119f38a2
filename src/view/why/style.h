/* What the report of `kwork why` needs to know of the command line. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct why_style {
	char *const *command;	  /* with its arguments, if it is the target; or NULL */
	const char *recorded;	  /* the command whose whole run a file has; or NULL */
	uint64_t duration_ns;	  /* after which the command is ended; or 0 */
	const char *const *paths; /* of the files, ending in NULL; or NULL */
	const char *time;	  /* the argument of --time, or NULL */
	bool from_perf;
	bool needs_sudo;
	bool shows_cmdlines; /* if not, only the source files that they name */
	struct events *runs;
	struct episode_search *search; /* or NULL */
};

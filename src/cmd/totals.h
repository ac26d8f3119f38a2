/* What top, report and latency share: from their options to a request, and on to the result. */
#pragma once

#include "view/column.h"

struct totals_command {
	enum report report;
	unsigned int default_classes;
	const char *doc; /* see options_parse() */
};

/* Returns the exit status. */
int totals_run(const struct totals_command *command, int argc, char **argv);

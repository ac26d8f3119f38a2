/* Opens the full screen in place of a report. */
#pragma once

#include "cmd/options/options.h"

/* Whether the output is a terminal, and no option asks for a plain report. */
bool screen_is_wanted(const struct options *options);

/* Returns the exit status. */
int run_screen(struct options *options, bool on_profile);

/* Opens the full screen in place of a report. */
#pragma once

#include "cmd/options/options.h"

/* Whether the options leave the output open, and it is a terminal. */
bool screen_suits(const struct options *options);

/* Returns the exit status. */
int run_screen(struct options *options, bool on_profile);

/* What `profile` needs of the options that shape and narrow its report, besides hist_options. */
#pragma once

#include "cmd/options/options.h"

extern const struct option_spec hist_filter_options[];

/* Each exits if its options do not suit the output. Call them once the states are chosen. */
void hist_options_check(const struct options *options);
void hist_filter_options_check(struct options *options);

/* The options of `record --save-on`. */
#include "cmd/options/options.h"

const struct option_spec trigger_options[] = {
	{ 0 },
};

/* What the --save options of `record` ask for. */
#pragma once

#include "cmd/triggers/condition.h"

struct trigger_settings {
	bool is_enabled; /* this is a live `record`, which USR2 can ask for a save */
	struct condition *conditions;
	size_t nr_conditions;
	uint64_t before_ns;
	uint64_t after_ns;
	uint64_t rest_ns;
	uint64_t max_bytes;
	bool before_is_chosen;
	bool after_is_chosen;
	bool rest_is_chosen;
};

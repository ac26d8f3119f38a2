/* The options that say how user stacks are walked. */
#include "cmd/options/options.h"

#define MAX_MIB 16384

enum {
	OPTION_UNWIND = 0x100,
	OPTION_MAX_UNWIND,
};

static const struct argp_option unwind[] = {
	{ "unwind", OPTION_UNWIND, "HOW", 0,
	  "Walk user stacks by each file's `tables', the default, or only by frame pointer: `fp'",
	  0 },
	{ "max-unwind", OPTION_MAX_UNWIND, "MIB", 0,
	  "Kernel memory for those tables; 128 by default", 0 },
	{ 0 },
};

static error_t parse_unwind(int key, char *arg, struct argp_state *state)
{
	static const char *const ways[] = { "tables", "dwarf", "fp", NULL };
	struct live_settings *live = &((struct options *)state->input)->live;

	if (key == OPTION_UNWIND)
		live->by_frame_pointer = option_choice("way to unwind", arg, ways) == 2;
	else if (key == OPTION_MAX_UNWIND)
		live->limits.unwind_mib = option_number("--max-unwind", arg, 1, MAX_MIB);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

const struct argp unwind_options = { .options = unwind, .parser = parse_unwind };

/* How the live source measures. What it measures is in the query. */
#pragma once

#include "model/perf_event.h"

/* Sizes of the kernel's tables. 0 means the default for this machine. */
struct limits {
	unsigned int tasks;
	unsigned int work;
	unsigned int queued;
	unsigned int stacks;
	unsigned int pairs;
	unsigned int sleeps;
	unsigned int events;
	unsigned int unwind_mib;
};

/* How the command after `--' and its descendants restrict the measurement. */
enum descendants {
	DESCENDANTS_IGNORED,
	DESCENDANTS_ALONE,  /* only they are sampled, and only they are victims */
	DESCENDANTS_STACKS, /* only their user stacks are read */
};

struct live_settings {
	struct limits limits;
	struct perf_events perf_events; /* the events to sample */
	bool by_frame_pointer;		/* walk user stacks without unwind tables */
	bool no_runtimes;		/* Python and Java are walked as native code */
	bool shows_interpreter;		/* its own frames stay among those of the language */
	double walk_percent; /* of each CPU, for the stacks of tasks that were off it; 0 for the
				default */
	const char *command; /* the program after `--'; or NULL */
	enum descendants descendants;
	bool events_are_printed; /* to standard output, which may cause more events */
};

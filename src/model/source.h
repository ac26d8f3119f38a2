/* Where snapshots come from. One loop drives any source into any view through this interface. */
#pragma once

#include "model/filter.h"
#include "model/snapshot.h"

/* Sizes of the kernel's tables. 0 leaves one to the source. */
struct limits {
	unsigned int tasks;
	unsigned int work;
	unsigned int queued;
	unsigned int stacks;
	unsigned int pairs;
};

struct sampling {
	struct events events; /* none, for no profile */
	unsigned int keys;    /* enum stack_key bits */
	bool chains;
	bool debuginfod;
};

/* What is wanted of a source. Each thing has a cost per event, so it measures no more. */
struct request {
	unsigned int runtime; /* class bits */
	unsigned int latency; /* class bits */
	bool queues;
	bool queuers;
	bool cgroups;
	bool tasks_by_cpu; /* a row for all the tasks of each CPU, instead of one for each task */
	uint64_t duration_ns; /* 0: until stopped */
	uint64_t interval_ns; /* 0: one window */
	bool blame;
	unsigned int blame_by; /* enum group_key bits, by which culprits will be grouped */
	uint64_t min_ns;       /* of the waits to blame */
	struct sampling sampling;
	bool descendants; /* samples and victims are the command that is run, and its descendants */
	struct limits limits;
	const struct filter *filter; /* a source may apply any part of it early */
};

enum source_status {
	SOURCE_WAIT,   /* no snapshot yet: poll the descriptor */
	SOURCE_WINDOW, /* here is one, and more will follow */
	SOURCE_LAST,
};

struct source {
	int fd; /* readable when next() may have something */

	/* Begins the first window. Returns 0 or a negative errno. */
	int (*start)(struct source *source);

	/* The caller frees the snapshot. Each window begins where the one before it ended. */
	enum source_status (*next)(struct source *source, struct snapshot **snapshot);

	/* Ends the present window now. With `last`, no other follows. */
	void (*cut)(struct source *source, bool last);

	void (*close)(struct source *source);
};

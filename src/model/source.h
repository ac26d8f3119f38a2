/* Where snapshots come from. One loop drives any source into any view through this interface. */
#pragma once

#include "model/events.h"
#include "model/filter.h"
#include "model/snapshot.h"
#include "util/span.h"
#include "util/units.h"

#define ORIGIN_TEXT_SIZE 256
#define DEFAULT_INTERVAL_NS NS_PER_S /* of a recording */
#define DEFAULT_BLAME_MIN_NS (100 * NS_PER_US)

/* Sizes of the kernel's tables. 0 leaves one to the source. */
struct limits {
	unsigned int tasks;
	unsigned int work;
	unsigned int queued;
	unsigned int stacks;
	unsigned int pairs;
	unsigned int events;
	unsigned int unwind_mib;
};

struct sampling {
	bool wanted;
	struct perf_events events; /* for a live source */
	unsigned int keys;	   /* enum stack_key bits */
	bool chains;
	bool inlines;
	bool debuginfod;
};

/* Where the symbols of a perf.data are. Each may be NULL. */
struct symbol_paths {
	const char *symfs;
	const char *kallsyms;
	const char *vmlinux;
	const char *cache;
};

/* What the command that is run, with its descendants, stands for. */
enum descendants {
	DESCENDANTS_IGNORED,
	DESCENDANTS_ALONE,  /* only they are sampled, and only they are victims */
	DESCENDANTS_STACKS, /* only their user stacks are read */
};

/* What is wanted of a source. Each thing has a cost per event, so it measures no more. */
struct request {
	unsigned int runtime; /* class bits */
	unsigned int latency; /* class bits */
	unsigned int events;  /* class bits */
	bool queues;
	bool queuers;
	bool cgroups;
	bool tasks_by_cpu; /* a row for all the tasks of each CPU, instead of one for each task */
	uint64_t duration_ns; /* 0: until stopped */
	uint64_t interval_ns; /* 0: one window */
	bool each_window;     /* as it was stored; live, unmerged for as long as memory allows */
	bool blame;
	unsigned int by; /* enum group_key bits, by which rows will be grouped */
	uint64_t blame_min_ns;
	uint64_t events_min_ns;
	unsigned int chain_depth; /* of a trace event; 0 for no call chain */
	bool events_are_printed;  /* to standard output, which may set off more of them */
	struct sampling sampling;
	bool by_frame_pointer; /* user stacks are walked so, and not by tables */
	const char *command;   /* that will be run; or NULL */
	enum descendants descendants;
	struct limits limits;
	const struct filter *filter; /* a source may apply any part of it early */
	bool keeps_all_tasks;	     /* but not to their rows: it picks only victims and samples */

	/* For files. */
	struct span span;
	struct symbol_paths symbols;
	bool blame_min_is_chosen; /* if not, it is the file's own, or the usual one */
	bool keys_are_optional;	  /* it may lack cgroups and queuers */
	bool anything;		  /* a window may lack any part of what is wanted */
};

/* Where a source's data is from. Of several files, it describes the earliest. */
struct origin {
	char host[ORIGIN_TEXT_SIZE]; /* texts are empty and numbers 0 where they are not known */
	char kernel[ORIGIN_TEXT_SIZE];
	unsigned int cpus;
	uint64_t wall_ns; /* when it begins */
	struct measured measured;
	bool several_hosts;
	bool from_perf;
	bool whole_run; /* it lasts as long as a command took to do its work */
};

enum source_status {
	SOURCE_WAIT, /* nothing yet: poll the descriptor */
	SOURCE_EVENTS,
	SOURCE_WINDOW, /* more will follow */
	SOURCE_LAST,   /* the last window */
	SOURCE_FAILED, /* the cause is logged */
};

/* The status says which one is set. The caller frees it. */
struct parcel {
	struct snapshot *window;
	struct events *events;
};

struct source {
	int fd;		      /* readable when next() may have something; -1 if that never waits */
	struct origin origin; /* whole after start() */

	/* Begins the first window. Logs the cause and returns a negative errno on failure. */
	int (*start)(struct source *source);

	/* Windows come in order of time, and trace events before the end of the run. */
	enum source_status (*next)(struct source *source, struct parcel *parcel);

	/* Ends the present window now. With `last`, no other follows. NULL for a file. */
	void (*end_window)(struct source *source, bool last);

	void (*close)(struct source *source);
};

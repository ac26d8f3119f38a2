/* What a command asks of a source. It means the same to every source, and none may change it. */
#pragma once

#include "model/filter.h"
#include "model/section_list.h"
#include "util/units.h"

#define DEFAULT_INTERVAL_NS NS_PER_S /* of a recording */
#define DEFAULT_BLAME_MIN_NS (100 * NS_PER_US)

/* How much detail sampled stacks need. */
struct sampling {
	unsigned int keys;   /* the dimensions that keep stacks apart, besides comm and frames */
	bool chains;	     /* if not, only the leaf frame */
	bool one_frame;	     /* chains are walked only to find the one frame to keep; see
				profile/states.h */
	unsigned int states; /* a mask: in which states tasks are sampled; 0 for only running */
	bool wakers;	     /* a sleep's stack goes on into the stack of its waker */
	bool keeps_events;   /* time off the CPU stays an event of its own; see profile/states.h */
	bool inlines;
	bool debuginfod;
};

/* Everything has a cost per event, so a live source measures only what is asked for. */
struct query {
	/* What. */
	unsigned int runtime;  /* a mask of classes */
	unsigned int latency;  /* a mask of classes */
	unsigned int events;   /* a mask of classes */
	unsigned int sections; /* those that no mask of classes implies */
	uint64_t blame_min_ns;
	bool blame_min_is_chosen; /* if not, a file uses its own or the default */
	uint64_t events_min_ns;
	unsigned int states;	  /* a mask: which events tasks have; 0 for only their waits */
	uint64_t sleeps_min_ns;	  /* for the events of tasks that are asleep or running */
	bool skips_idle_sleeps;	  /* among the trace events */
	bool timeline;		  /* a perf.data lists each time slice in place of each run */
	bool opens_no_files;	  /* of other processes, and so finds no GIL */
	unsigned int chain_depth; /* of a trace event; 0 for no call chain */
	struct sampling sampling;

	/* Of whom, and how finely. */
	const struct filter *filter; /* a source may apply any part of it early */
	bool keeps_all_tasks;	     /* the filter picks victims and samples, but not task rows */
	bool follows_wakers; /* it picks only whose stacks are read, with those of their wakers */
	unsigned int keys;   /* the dimensions that rows must keep, besides names and ids */
	unsigned int by;     /* the dimensions by which rows will be grouped */
	bool tasks_by_cpu;   /* one row for all tasks of a CPU, not one for each task */

	/* In which windows. */
	uint64_t duration_ns; /* 0: until stopped, or until the files end */
	uint64_t interval_ns; /* 0: one window */
	bool each_window;     /* windows are not merged, for as long as memory allows */

	/* What a file may lack without an error. */
	bool optional_keys; /* cgroups, users and queuers */
	bool optional;	    /* anything */
};

/* Resolves the 0 in `states`. */
static inline unsigned int sampled_states(const struct sampling *sampling)
{
	return sampling->states ?: STATE(RUNNING);
}

/* The dimensions that stacks must keep, to be shown and to be filtered. */
unsigned int query_sample_keys(const struct query *query);

/* Wakers are followed from a target, so without one no user stack may be read. */
static inline bool query_is_kernel_only(const struct query *query)
{
	return query->follows_wakers && !filter_picks_tasks(query->filter);
}

/* Whether any stacks are wanted, and so the files of their code. */
static inline bool query_has_stacks(const struct query *query)
{
	return (query->sections & SECTION(PROFILE)) || query->chain_depth;
}

static inline bool query_has_chains(const struct query *query)
{
	return ((query->sections & SECTION(PROFILE)) && query->sampling.chains) ||
	       query->chain_depth;
}

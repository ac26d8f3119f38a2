/*
 * A collector turns the kernel's tables into one section of a snapshot. This is the interface that
 * each implements, and the state that they share. collect.c runs them.
 */
#pragma once

#include "live/identity/identities.h"
#include "live/stacks/service.h"
#include "live/tables/cgroup_reader.h"
#include "live/tables/ledgers.h"
#include "live/tables/loss_reader.h"
#include "live/tables/open_waits.h"
#include "live/tables/sleep_accounts.h"
#include "live/tables/task_names.h"
#include "live/window_queue.h"
#include "system/wall_clock.h"
#include "util/mem.h"

/* How much one pass over the collectors reads. Each kind includes those before it. */
enum pass {
	PASS_DRAIN, /* the rings, and the tables that have two generations */
	PASS_REAP,  /* the slots of dead tasks, which are then freed */
	PASS_FULL,  /* all slots and all work rows */
	PASS_EDGE,  /* the ledgers; this pass ends the window */
};

/* Once the collector thread runs, other threads may use only `queue` and `query`. */
struct collect_context {
	const struct query *query;
	struct probes probes;
	struct wall_clock clock;
	struct window_queue queue;
	struct measured measured;
	struct snapshot *window; /* being filled */
	uint64_t start_ns;	 /* of the first window; 0 until the baseline has been read */

	/* The pass in progress. */
	enum pass pass;
	uint64_t now_ns;
	bool is_last;
	bool is_busy; /* set by a collector whose table is filling fast, to be polled sooner */

	/* What several collectors use. */
	struct stack_service stacks;
	struct identities identities;
	struct task_names task_names;
	struct ledger_copy *ledgers; /* by CPU, as of the edge */
	struct open_waits waits;     /* as of the edge; see open_waits_at() */
	struct sleep_accounts sleep_accounts;
	struct kw_open_sleep
		*open_sleeps; /* as of the edge, if sleeps are summed or it is the last */
	size_t nr_open_sleeps;
	uint64_t *running_work_ns; /* by work row: the self time of unfinished items */

	/* Private to collect.c. */
	void *states[SECTIONS];
	struct loss_reader losses;
	struct cgroup_sweeper cgroups;
	struct filter early_filter; /* the part of the filter that needs no container's name */
	uint64_t full_pass_ns;
	uint64_t budget_update_ns;
};

/* Only `open` is required. The operations are listed in the order in which they run. */
struct collector_ops {
	/*
	 * Sets `*state`, which the other operations get, or leaves it NULL if the query does not
	 * need the collector. Logs the cause and returns a negative errno on failure.
	 */
	int (*open)(struct collect_context *context, void **state);
	/* Starts each pass between two edges, and may raise `pass`. */
	void (*poll)(void *state);
	/* From PASS_FULL: reads what must be read before the scan. */
	void (*read)(void *state);
	/* From PASS_REAP: copies what belongs to one instant. It is quick, and may be repeated. */
	void (*scan)(void *state);
	/* In every pass: adds what is new to the window. */
	void (*collect)(void *state);
	/* In PASS_EDGE, right after the same collector's `collect`. */
	void (*end_window)(void *state);
	/* In PASS_EDGE, after all of those, so that it may take a while. */
	void (*complete_window)(void *state);
	/* After the last window has been queued. */
	void (*stop)(void *state);

	/* On the thread that takes from the queue, for each window and each batch. */
	void (*symbolize)(void *state, struct snapshot *snapshot);
	/* Also after `open` has failed. The caller frees the state itself. */
	void (*close)(void *state);
};

#define X(NAME, name) extern const struct collector_ops name##_collector;
SECTION_LIST(X)
#undef X

/* In the order in which they run. */
extern const struct collector_ops *const collectors[];

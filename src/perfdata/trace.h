/*
 * The state for pairing a perf.data's tracepoints, private to tracer.c and trace_*.c. It replaces
 * the BPF maps and follows the same rules, which tests/perfdata/mirror.bats checks.
 */
#pragma once

#include "data/blame/blame.h"
#include "data/events/events.h"
#include "data/totals.h"
#include "perfdata/tracer.h"
#include "shared/tally.h"
#include "shared/timeline.h"

#define TASKS CLASS_BIT(CLASS_TASK)

enum {
	OWNER_UNKNOWN,
	OWNER_IDLE,
};

/* One kind of work on one CPU. */
struct trace_work {
	UT_hash_handle hh;
	struct work_key {
		uint64_t subject; /* the IRQ or vector, or the function */
		const char *text; /* the IRQ's name, or the queue's; pooled */
		int cpu;
		int class;
	} key;
	struct row row; /* accumulates cpu_ns */
	struct kw_series runtimes;
	struct kw_series latencies;
	uint32_t index;
	uint32_t owner; /* index in trace->owners; 0 until blame needs it */
	bool unnamed;
};

/* A work item that has started. */
struct running_item {
	struct kw_work_frame frame;
	uint64_t waited; /* 1 + its latency, or 0 */
	uint64_t address;
};

struct share {
	uint32_t owner;
	uint64_t ns;
};

enum wait_cause {
	WAIT_PREEMPTED,
	WAIT_WOKEN,
	WAIT_WOKEN_ON_CPU, /* perhaps no wait at all; see switch_out() */
};

/* After a gap in a task's events, only the next one shows whether it slept or waited. */
#define STATE_UNSEEN STATES

/* A task's wall time, for sleeps. */
struct trace_phase {
	uint8_t state;
	uint64_t start_ns;
	uint64_t clock;	     /* the task's, when its running time was last counted */
	uint64_t counted_ns; /* the task's row has its time up to here */
	int cpu;	     /* that it last left; or NO_ID */

	const char *call; /* of the sleep */
	unsigned int facts;
	struct rows sleeps; /* with only the keys of sleeps */

	uint64_t run_start_ns; /* when it first ran after its last sleep; or 0 */
	uint64_t run_clock;
};

struct trace_task {
	UT_hash_handle hh;
	int tid;
	struct row row;	       /* accumulates runtime_ns, cpu_ns and slices */
	struct trace_cpu *cpu; /* where it runs; or NULL */
	uint64_t clock;	       /* all its runtime, on any CPU */
	uint64_t left_ns;      /* when it last left a CPU */
	struct running_item item;
	struct kw_softirq_frame parked;

	__u64 wait_start; /* when its wait began; or 0 */
	bool woken_while_running;
	enum wait_cause wait_cause;
	struct kw_series waits;
	struct frame *frames; /* its stack when it left the CPU */
	size_t depth;

	uint32_t owner;
	struct trace_cpu *segment_cpu; /* where it waits; or NULL */
	uint64_t segment_start;
	uint32_t segment_mark;
	struct share *shares; /* of the wait's earlier segments */
	size_t nr_shares;

	struct trace_phase phase;
};

struct trace_cpu {
	int id;
	bool watched;
	bool current_known; /* `current` is valid */
	bool missed_switch;
	bool untraced; /* the file lacks its records for now */
	bool has_events;
	bool softirq_ended;	    /* so softirq_exit is enabled */
	struct trace_task *current; /* NULL for the idle task */
	uint64_t now;
	uint64_t traced_until; /* a truncated file has no later records */
	uint64_t unseen_ns;
	uint64_t seen_ns; /* of its latest record; `now` also advances at the end of a window */
	uint64_t slice_start_ns;
	uint64_t slice_interrupted_ns; /* the CPU's total when the slice began */
	int just_woke;		       /* the tid, if the last event here was sched_waking; or 0 */

	struct kw_ledger ledger;
	struct running_item bh_item;
	uint64_t raised[KW_SOFTIRQS];
	struct trace_work *softirqs[KW_SOFTIRQS];
	struct kw_timeline *timeline; /* only for blame */
	struct kw_series waits;	      /* only if tasks are summed by CPU */
	uint64_t idle_ns;
	uint64_t reported[CPU_PARTS];
};

/*
 * The latest enqueue of a work item. Two enqueues come before one start in two cases:
 *
 *	queue 1, cancel (no event), queue 2, start		the start waited from queue 2
 *	queue 1, PENDING cleared, queue 2, start 1, start 2	start 1 waited from queue 1
 *
 * The BPF program tells them apart by the item's PENDING bit. A file shows the second case only at
 * start 2. So a start is paired with the latest enqueue, which never overstates a wait, and is
 * corrected if another start follows with no enqueue in between.
 */
struct enqueue {
	UT_hash_handle hh;
	uint64_t item;
	uint64_t function; /* 0 if the event does not have it */
	const char *queue;
	uint64_t queued_ns;
	uint64_t earlier_ns; /* the enqueue before that, if a start may still be due; or 0 */

	/* The start that was paired with queued_ns although earlier_ns is set. */
	struct trace_work *started; /* or NULL */
	uint64_t started_ns;
	size_t event; /* 1 + the index of that run in the trace's events, or 0 */
};

struct trace {
	const struct query *query;
	size_t row_limit;
	struct perf_sideband *sideband;
	struct measured available; /* what the file's tracepoints measure */
	struct measured wanted;	   /* the part of that which the query needs */
	bool splits_waits;	   /* for blame or for trace events */
	bool times_sleeps;
	bool has_all_threads; /* those that have no events are among the tasks too */
	uint64_t start_ns;
	uint64_t span_start_ns; /* of --time */
	bool foreign_ids;	/* perf ran in a PID namespace, whose ids tracepoints do not use */
	uint64_t gap_ns;	/* when records were last lost */
	size_t untraced_cpus;
	uint64_t traced_until;	 /* the minimum over the traced CPUs */
	struct dump_cache rules; /* for the stack dumps of trace events */
	const struct sample *sample;
	struct snapshot *window;
	struct events *events;

	struct trace_cpu *cpus[MAX_CPUS];
	size_t cpus_end;
	struct trace_task *tasks;
	struct trace_work *work_index;
	struct trace_work **works;
	size_t nr_works;
	struct enqueue *enqueues;
	struct row *owners;
	size_t nr_owners;
	size_t blame_compact_at;
	struct clue *clues;
};

/* A tracepoint's fields; see enum field_use. */
struct trace_record {
	const struct tracepoint *point;
	struct trace_cpu *cpu;
	struct kw_instant now;
	uint64_t subject;
	uint64_t value;
	int next;
	const char *name;
	const char *next_name;
};

static inline struct kw_instant trace_instant(const struct trace_cpu *cpu)
{
	return (struct kw_instant){ cpu->now,
				    cpu->now - stopwatch_read(cpu->ledger.irq, cpu->now) };
}

/* Whether the file has every CPU's records since `ns`. A wait may span several CPUs. */
static inline bool trace_is_complete_since(const struct trace *trace, uint64_t ns)
{
	return ns >= trace->gap_ns && !trace->untraced_cpus;
}

/* trace_rows.c */

/* Adds the CPU if it is new. Returns NULL for an invalid id. */
struct trace_cpu *trace_cpu(struct trace *trace, uint64_t id);
struct trace_work *trace_work(struct trace *trace, struct work_key key);

/* Returns ROW_UNKNOWN if the address has no symbol. */
const char *trace_kernel_function(struct trace *trace, uint64_t address);
struct trace_task *trace_find_task(const struct trace *trace, int tid);

/* Adds the task if it is new. Returns NULL for the idle task. */
struct trace_task *trace_task(struct trace *trace, int tid);

/* Takes the task's ids from `thread` and its name from `comm`. Either may be NULL. */
void trace_task_identify(struct trace *trace, struct trace_task *task, const struct thread *thread,
			 const char *comm);

/* A row with the task's keys, for a trace event. */
struct row trace_task_keys(const struct trace_task *task, int cpu);

/* Whether the task is known to be waiting for a CPU. */
bool trace_wait_is_open(const struct trace *trace, const struct trace_task *task);

/* Adds the task's sums to the window, and resets them. */
void trace_task_emit(struct trace *trace, struct trace_task *task);
void trace_task_exit(struct trace *trace, struct trace_task *task);
void trace_emit(struct trace *trace);

/* trace_work.c */
void trace_irq(struct trace *trace, const struct trace_record *event);
void trace_softirq(struct trace *trace, const struct trace_record *event);
void trace_work_item(struct trace *trace, const struct trace_record *event);

/* Before the events are taken: removes each latency that a start to come may yet correct. */
void trace_settle_latencies(struct trace *trace);

/* The innermost work that runs on the CPU; or NULL. */
struct trace_work *trace_work_now(const struct trace *trace, const struct trace_cpu *cpu);

/* trace_sched.c */

/* Advances the CPU's clock to `now`, if that is later, and charges the time to the current task. */
void trace_charge(struct trace *trace, struct trace_cpu *cpu, uint64_t now);

/* Every event names the current task, which repairs the state after a lost switch. */
void trace_sync_current(struct trace *trace, struct trace_cpu *cpu, int tid);

/* Marks the CPU's current task as unknown. */
void trace_forget_current(struct trace *trace, struct trace_cpu *cpu);
void trace_switch(struct trace *trace, const struct trace_record *event);
void trace_wakeup(struct trace *trace, const struct trace_record *event);

/* trace_blame.c */

/* Call it just before the CPU's owner changes. */
void trace_owner_changes(struct trace *trace, struct trace_cpu *cpu);
void trace_wait_begins(struct trace *trace, struct trace_task *task, struct trace_cpu *cpu,
		       uint64_t now, enum wait_cause cause);
void trace_migrate(struct trace *trace, const struct trace_record *event);

/* Fills in the wait's culprits, and adds it to the window's blame if it is long enough. */
void trace_wait_ends(struct trace *trace, struct trace_task *task, struct trace_event *wait);

/* trace_sleeps.c. These do nothing unless the query needs sleeps. */

/* Starts the wall time of a new task. */
void trace_phase_begin(struct trace *trace, struct trace_task *task);
void trace_phase_arrives(struct trace *trace, struct trace_task *task, const struct trace_cpu *cpu);

/* Leaves the task in STATE_UNSEEN, until trace_phase_switched_out() says more. */
void trace_phase_leaves(struct trace *trace, struct trace_task *task, const struct trace_cpu *cpu);
void trace_phase_switched_out(struct trace *trace, struct trace_task *task,
			      const struct trace_record *event, uint8_t state);
void trace_phase_woken(struct trace *trace, struct trace_task *task,
		       const struct trace_record *event);

/* Counts every task's phase up to the end of the window. */
void trace_cut_phases(struct trace *trace);

/* Moves the task's sleeps to the window. */
void trace_emit_sleeps(struct trace *trace, struct trace_task *task);

/* trace_slices.c. These add events only to a timeline. */

/* Call it before the task's phase changes. */
void trace_slice_begins(struct trace *trace, struct trace_cpu *cpu, const struct trace_task *task);
void trace_slice_ends(struct trace *trace, const struct trace_cpu *cpu);

/* `count` records of the CPU are missing, between its latest one and `end_ns`. */
void trace_mark_gap(struct trace *trace, struct trace_cpu *cpu, uint64_t end_ns, uint64_t count);

/* trace_causes.c */

/* Sets the call and the facts of a task that goes to sleep. */
void trace_read_sleeper(struct trace *trace, const struct trace_record *event,
			struct trace_phase *phase);

/* Sets the waker's keys, and returns the facts about it. */
unsigned int trace_read_waker(struct trace *trace, const struct trace_record *event,
			      struct sleep *sleep);
void trace_free_clues(struct trace *trace);

/* trace_events.c */
bool trace_wants_event(const struct trace *trace, const struct trace_event *event);

/* Returns the current sample's call chain, which the caller frees; NULL if it is not wanted. */
struct frame *trace_chain(struct trace *trace, size_t *depth);

/* Takes ownership of the event's arrays. */
void trace_add_event(struct trace *trace, struct trace_event *event);

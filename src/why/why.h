/*
 * Explains a snapshot: where the time of some tasks went, and the causes that cost them most. It is
 * a pure function, and the result points into the snapshot. view/why/ puts it into words.
 */
#pragma once

#include "data/events/events.h"
#include "data/profile/profile.h"

#define MAX_FINDINGS 3
#define MAX_STEPS 3
#define MAX_CULPRITS 3
#define MAX_CALLERS 3
#define MAX_STACKS 5

enum cause_kind {
	CAUSE_CPU,
	CAUSE_RUNQUEUE,
	CAUSE_THROTTLED,
	CAUSE_STEAL,
	CAUSE_INTERRUPTS,
#define X(NAME, name) CAUSE_##NAME,
	SLEEP_KINDS(X)
#undef X
	CAUSE_KINDS,
};

#define CAUSE_BIT(kind) (1U << (kind))

enum lock_kind {
	LOCK_PLAIN,
	LOCK_FILE,
	LOCK_KERNEL,
	LOCK_GIL,
};

enum budget_part {
	BUDGET_RUNNING,
	BUDGET_INTERRUPTED,
	BUDGET_STOLEN,
	BUDGET_WAITING,
	BUDGET_BLOCKED,
	BUDGET_IDLE,
	BUDGET_PARTS,
};

/* A task, a handler or a quota, or several processes of one name, and its part in something. */
struct share {
	struct row row; /* only the keys, of the member with the largest part */
	uint64_t ns;
	unsigned int processes;
};

struct weighted_stack {
	const struct stack *stack;
	uint64_t ns;
};

/* Time that some threads spent in one way. */
struct cause {
	enum cause_kind kind;
	enum lock_kind lock;
	bool idle;
	bool inferred; /* the kind comes from the stacks, and not from the kernel's state */
	uint64_t ns;
	uint64_t queued_ns; /* of computing: the part spent behind its own threads */
	uint64_t kernel_ns; /* of computing: the part in the kernel */
	uint64_t fault_ns;  /* of that: the part in page faults that needed no sleep */
	uint64_t short_ns;  /* of waits: the part in those too short to have a culprit */
	uint64_t open_ns;   /* of a sleep: the part that no waker has ended yet */
	const char *call;
	struct share victim;

	const struct frame *place; /* NULL without stacks */
	uint64_t place_ns;
	const struct frame *callers[MAX_CALLERS]; /* of the place, innermost first; then NULL */
	struct weighted_stack stacks[MAX_STACKS]; /* the heaviest first; then NULL */

	struct share culprits[MAX_CULPRITS]; /* who held the CPU, or the wakers; then 0 ns */
	uint64_t worst_ns;		     /* 0 if it is not known */
	uint64_t worst_start_ns;
};

/* Whoever ended the sleeps of the step before, and what that was mostly doing. */
struct step {
	struct share waker;
	struct cause activity; /* 0 ns for a handler, or a task of which nothing is known */
};

enum chain_end {
	CHAIN_AT_CAUSE, /* the last step was not waiting for another task */
	CHAIN_AT_INTERRUPT,
	CHAIN_AT_CYCLE,
	CHAIN_AT_OPEN_SLEEP,
	CHAIN_AT_UNKNOWN,
	CHAIN_AT_LIMIT,
};

/* A CPU that was idle while a task waited for one. */
struct idle_cpu {
	int cpu;
	uint64_t idle_ns;    /* 0 if there is no such CPU */
	uint64_t overlap_ns; /* the wait and the idle time cannot overlap by less */
	const char *affinity;
	bool is_allowed;
};

/* How a process holds up the command that it is a part of. */
enum role {
	ROLE_NONE,
	ROLE_SLOW_STAGE,
	ROLE_SERIAL_PART,
	ROLE_SERIAL_TAIL,
};

struct finding {
	struct cause cause;
	struct step chain[MAX_STEPS];
	size_t nr_steps;
	enum chain_end chain_end;
	struct idle_cpu idle_cpu;
	struct share disk_neighbour; /* another program that waited for a disk meanwhile */
	struct share
		peer; /* the task in which a storm ran, or the stage that waited for a slow one */
	struct share parent; /* of a culprit that is many processes */
	enum role role;
	uint64_t alone_ns; /* for a serial part */
	int cpu;	   /* for a finding about one CPU; or NO_ID */
	bool ranks_low;
	bool gives_way; /* it is computing, and a delay of a similar size is shown instead */
};

enum why_subject {
	WHY_OF_TARGET,
	WHY_OF_COMMAND, /* its elapsed time is explained, and not the time of its threads */
	WHY_OF_MACHINE,
};

struct why_request {
	const struct filter *target; /* for the machine, one that picks no tasks */
	bool is_command;	     /* the target is a command, from its start to its exit */
	bool lacks_steal;	     /* the source cannot tell whether any time was stolen */
	bool is_own_filter; /* the source had another filter, so `chosen` does not make a target */
	const struct events *runs; /* long runs without a sleep; or NULL */
};

struct why {
	enum why_subject subject;
	size_t nr_processes;
	size_t nr_threads;
	bool has_several_programs;
	bool has_descendants; /* that the filter would not pick without --tree */
	uint64_t budget[BUDGET_PARTS];
	uint64_t by_kind[CAUSE_KINDS]; /* without idle time */

	struct finding *findings; /* in order; those after the first `nr_shown` are minor */
	size_t nr_findings;
	size_t nr_shown;
	const struct frame *contended; /* where goroutines waited for a mutex; or NULL */
	struct cause event_loop;       /* idle time that may be a wait for an answer; or 0 ns */

	unsigned int ruled_out; /* masks of kinds */
	unsigned int unmeasured;
	bool lacks_stacks;
	bool never_ran; /* so the target may be hung instead of idle */
};

/* The snapshot must be coalesced, and not grouped. */
struct why why_explain(const struct snapshot *snapshot, const struct why_request *request);
void why_release(struct why *why);

const char *cause_kind_name(enum cause_kind kind);

static inline enum cause_kind cause_of_sleep(enum sleep_kind kind)
{
	return CAUSE_LOCK + (kind - SLEEP_LOCK);
}

static inline bool cause_is_mostly_short_waits(const struct cause *cause)
{
	return 2 * cause->short_ns > cause->ns;
}

static inline bool is_interrupt_class(enum row_class class)
{
	return class == CLASS_IRQ || class == CLASS_SOFTIRQ;
}

static inline bool cause_kind_is_sleep(enum cause_kind kind)
{
	return kind >= CAUSE_LOCK;
}

/* The layout of the maps of sleeps, shared by the BPF programs and the loader. */
#pragma once

#include "shared/sleep_facts.h"
#include "shared/stacks.h"

/* A phase is a task's state and the time at which it began, in one word; or 0 if unknown. */
#define KW_PHASE_STATE_MASK 3ULL

static __always_inline __u64 phase_of(enum task_state state, __u64 since)
{
	return (since & ~KW_PHASE_STATE_MASK) | state;
}

static __always_inline enum task_state phase_state(__u64 phase)
{
	return phase & KW_PHASE_STATE_MASK;
}

static __always_inline __u64 phase_start(__u64 phase)
{
	return phase & ~KW_PHASE_STATE_MASK;
}

/* Chooses among a task's short sleeps or waits. See sleeps/weights.h. */
struct kw_stratum {
	__s64 until; /* time to the chosen point */
	__u64 rest;  /* from there to the end of the stratum */
	__u64 size;
};

struct kw_sleep_cause {
	__u32 waker;
	__u16 call;
	__u16 facts; /* a mask of enum sleep_fact */
};

/* A task's state on and off the CPU. Indexed like the task slots. */
struct kw_sleeper {
	/* What a switch and a wakeup touch is in the first cache line. */
	__u64 phase;
	__u64 waited;	   /* in the waits that have ended */
	__u64 interrupted; /* in the time slices that have ended */
	__u64 lock;	   /* address of the kernel lock that the task contends for, or 0 */
	__u64 left;	   /* when the task last left a CPU */
	__u64 weight;	   /* of the last sleep, if its stack is still to be walked */
	__u32 sender;	   /* for a relay, the slot of the task whose packets it delivers, or 0 */
	bool wanted;
	bool woken_early; /* a wakeup came before the task had left its CPU */
	bool unwatched;	  /* it left a CPU that was not asked for */
	bool relays;	  /* it is a thread that delivers loopback packets */
	bool has_event;	  /* its kw_pending_sleep is filled */
	bool has_runtime_lock;
	__u8 walks;	 /* by the iterator since it left a CPU; KW_MAX_WALKS once one succeeded */
	bool unfollowed; /* see tasks/followed.h; the iterator keeps this up to date */

	/* The last that it slept on. See cause_add_descriptor(). */
	struct {
		__u64 key; /* the waker and the descriptor's number */
		__u16 other_facts;
		__u16 facts;
		__u32 period; /* see descriptor_expire() */
	} descriptor;

	struct kw_stratum strata[2]; /* for waits and for sleeps */
	__u64 waker_stack;	     /* hash of the stack that ended the last sleep, or 0 */
	struct kw_sleep_cause cause; /* of the last sleep that got a weight */
	__u64 charged_until;	     /* see sleeps/weights.h */

	/* See sleeps/runtime_locks.h. */
	__u64 runtime_lock; /* the futex */
	__u64 plain_futex;  /* the last that was found to be in no such lock */
	__u32 lock_build;
	__u32 holder; /* when the sleep began; 0 if it is not for that lock */

	__u64 born; /* when the slot was opened */
	__u64 died;
	__u64 run_start;   /* first switch to the task since its last sleep, or 0 */
	__u64 run_base;	   /* its runtime then */
	__u64 unlisted;	   /* sleeps for which the table had no room */
	__u64 unlisted_ns; /* leaves out what lies before the latest edge */

	/* What that leaves out. A window's edge moves if its scan is repeated, so there may be
	 * more. */
	struct {
		__u64 edge;
		__u64 ns;	  /* of the sleep that spanned that edge */
		__u64 earlier_ns; /* of those that spanned it before it moved */
	} before_edge;
} kw_line_aligned;

/* A walk that lacks an unwind table requests it, so the next one gets further. */
#define KW_MAX_WALKS 12

#define KW_CALLS 512
#define KW_CALL_NONE (KW_CALLS - 1)

/* A waker is the slot of a task, a work row with this bit set, or one of the two values. */
#define KW_WAKER_ROW (1U << 31)
#define KW_WAKER_LOST (~0U)
#define KW_WAKER_NONE (~1U) /* the sleep is open */

/*
 * One task's sleeps that have one cause, and lie in one bucket and in one window. A sleep that
 * spans the edge of a window has an entry of its own. A task's entries have one writer at a time.
 */
struct kw_sleep_sum {
	__u64 key; /* a hash of the members below but the tally, or 0 */
	struct kw_sleep_cause cause;
	__u32 slot;
	__u16 bucket;
	bool spans_edge;
	__u64 edge; /* the latest one when the sleeps ended */
	struct kw_tally tally;
};

/* A sleep that has not ended at a window's edge. */
struct kw_open_sleep {
	__u64 since;
	struct kw_sleep_cause cause;
	__u64 slot;
};

/* In a sleep's trace event, this follows the room for stacks. */
struct kw_sleep_detail {
	struct kw_sleep_cause cause;
	struct kw_identity waker; /* if that is a task */
};

/* A sleep whose trace event is still to be sent. Indexed like the task slots. */
struct kw_pending_sleep {
	__u64 start;
	__u64 end;
	struct kw_sleep_detail detail;
};

/*
 * In a stack's key, `event` is this plus a state, for stacks that no perf event sampled. A running
 * one is a waker's. With wakers, the last user frame of a sleep's stack is the hash of its waker's.
 */
#define KW_EVENT_BY_STATE KW_PERF_EVENTS

/* The iterator writes this before the frames of a task that is off the CPU. */
struct kw_parked_stack {
	__u64 left; /* as in struct kw_sleeper */
	__u32 slot;
	__u32 is_final; /* if not, an unwind table was missing and the walk will be repeated */
	struct kw_stack_key key;
};

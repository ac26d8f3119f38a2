/*
 * The accounting rules: how entries, exits and switches on one CPU become self times. They compile
 * for BPF and for the host, and know nothing of maps or tracepoints.
 *
 * A CPU has three clocks, each of which stands still while a level above it runs:
 *
 *	wall		the monotonic clock
 *	irq_free	wall less hard IRQ time; times softirqs
 *	task		irq_free less softirq time; times tasks
 *
 * The time spent at a level is a stopwatch in one word. Stopped, the word holds the total. Running,
 * it holds the total less the clock at the start, which is negative, because the clock began at
 * boot and the total did not. So another CPU or an interrupt can read it with no lock and no
 * barrier.
 */
#pragma once

#include "shared/bucket.h"

/* Handlers nest when one demultiplexes a line, and under an NMI. */
#define KW_IRQ_DEPTH 4
#define KW_SOFTIRQS 10
#define KW_SLOT_BITS 24

enum kw_loss {
	KW_LOSS_SWITCH,	      /* the task that left a CPU was not the one last seen to arrive */
	KW_LOSS_UNPAIRED,     /* an entry with no exit, or an exit with no entry */
	KW_LOSS_NEGATIVE,     /* a duration came out below zero */
	KW_LOSS_EARLY_WORK,   /* a work item that began before the hooks were attached */
	KW_LOSS_TASK_TABLE,   /* a task found no slot */
	KW_LOSS_TASK_HIST,    /* a task's wait found no histogram */
	KW_LOSS_WORK_TABLE,   /* work found no row */
	KW_LOSS_QUEUE_TABLE,  /* an enqueue record evicted another item's */
	KW_LOSS_UNSPLIT,      /* part of a wait could not be attributed */
	KW_LOSS_CROWDED,      /* small culprits of a wait were merged by name */
	KW_LOSS_COSTLY,	      /* a wait was not split, to bound the overhead */
	KW_LOSS_QUEUER,	      /* a work item's queuer was dropped, to save rows */
	KW_LOSS_SELF_INDUCED, /* a trace event was caused by our own printing */
	KW_LOSS_CGROUP_TABLE, /* a cgroup's name, or a new target, found no room */
	KW_LOSS_WAKEUP,	      /* a task that was asleep came back with no wakeup */
	KW_LOSS_RETURN,	      /* the hook that walks the stack of a returning task did not run */
	KW_LOSS_PROCESSES,    /* a fork, an exec or an exit found the ring full */
	KW_LOSSES,
};

/* One finished run of an interrupt handler, a softirq or a work item. */
struct kw_span {
	__u64 start;
	__u64 total;
	__u64 self;
	__u64 asleep;
	__u32 row;
};

struct kw_irq_frame {
	__u64 start;
	__u64 nested; /* time in the handlers that ran inside this one */
	__u32 id;     /* must match at the exit */
	__u32 row;
};

struct kw_softirq_frame {
	__u64 start;
	__u64 resumed; /* IRQ-free clock when the softirq last got the CPU */
	__s64 banked;  /* self time before `resumed`, less nested work items */
	__s64 asleep;  /* stopwatch on the wall clock */
	__u64 waited;  /* 1 + the latency, or 0; only for trace events */
	__u32 vec;
};

/* A work item is timed on the clock of its worker or softirq, which stops while that is off CPU. */
struct kw_work_frame {
	__u64 start;  /* 0 if no item is running */
	__u64 base;   /* the worker's or softirq's clock at the start */
	__s64 asleep; /* stopwatch on the wall clock */
	__u32 row;
};

struct kw_ledger {
	__s64 irq;	   /* stopwatch on the wall clock */
	__s64 softirq;	   /* stopwatch on the IRQ-free clock */
	__u64 slice_start; /* task clock when the running task arrived */
	__u64 task;	   /* the running task's tag; only ever compared */
	__s64 run;	   /* the running task's runtime, less slice_start */
	__u64 run_slot;	   /* its slot, and above that the low bits of `run`, to detect tearing */
	__u64 irq_depth;
	__u64 steal; /* the kernel's steal time for this CPU, as last charged */
	struct kw_softirq_frame softirq_frame;
	struct kw_irq_frame irq_frames[KW_IRQ_DEPTH];
	__u64 lost[KW_LOSSES];
};

/* The wall and IRQ-free clocks at one instant. */
struct kw_instant {
	__u64 wall;
	__u64 irq_free;
};

static __always_inline __u64 stopwatch_read(__s64 watch, __u64 clock)
{
	return watch < 0 ? watch + clock : (__u64)watch;
}

/* Atomic, since levels interrupt one another and all of them count losses. */
static __always_inline void ledger_lose(struct kw_ledger *ledger, enum kw_loss cause)
{
	__sync_fetch_and_add(&ledger->lost[cause], 1);
}

static __always_inline __u64 ledger_duration(struct kw_ledger *ledger, __s64 ns)
{
	if (kw_unlikely(ns < 0)) {
		ledger_lose(ledger, KW_LOSS_NEGATIVE);
		return 0;
	}
	return ns;
}

static __always_inline __u64 ledger_task_clock(const struct kw_ledger *ledger, __u64 irq_free)
{
	return irq_free - stopwatch_read(ledger->softirq, irq_free);
}

static __always_inline __u32 ledger_slot(const struct kw_ledger *ledger)
{
	return ledger->run_slot & ((1 << KW_SLOT_BITS) - 1);
}

/* For hooks that never run inside a hard IRQ: a frame that is still open has lost its exit. */
static __always_inline void ledger_drop_stale_irq(struct kw_ledger *ledger)
{
	if (kw_unlikely(ledger->irq < 0)) {
		ledger->irq_depth = 0;
		ledger->irq += (__s64)(ledger->irq_frames[0].start + ledger->irq_frames[0].nested);
		ledger_lose(ledger, KW_LOSS_UNPAIRED);
	}
}

static __always_inline void ledger_irq_enter(struct kw_ledger *ledger, __u64 now, __u32 id,
					     __u32 row)
{
	__u64 depth = ledger->irq_depth;

	/* No handler interrupts itself, so a repeat means that an exit was lost. */
	if (kw_unlikely(depth) && (depth >= KW_IRQ_DEPTH || ledger->irq_frames[0].id == id ||
				   ledger->irq_frames[(depth - 1) % KW_IRQ_DEPTH].id == id)) {
		ledger_drop_stale_irq(ledger);
		depth = 0;
	}
	kw_opaque(depth);
	depth %= KW_IRQ_DEPTH;
	ledger->irq_depth = depth + 1;
	ledger->irq_frames[depth] = (struct kw_irq_frame){ .start = now, .id = id, .row = row };
	if (!depth)
		ledger->irq -= (__s64)now;
}

static __always_inline bool ledger_irq_exit(struct kw_ledger *ledger, __u64 now, __u32 id,
					    struct kw_span *span)
{
	__u64 depth = ledger->irq_depth - 1;
	const struct kw_irq_frame *frame;

	kw_opaque(depth);
	if (kw_unlikely(depth >= KW_IRQ_DEPTH || ledger->irq_frames[depth].id != id)) {
		ledger_lose(ledger, KW_LOSS_UNPAIRED);
		return false;
	}
	frame = &ledger->irq_frames[depth];
	*span = (struct kw_span){ .start = frame->start, .row = frame->row };
	span->total = ledger_duration(ledger, (__s64)(now - frame->start));
	span->self = ledger_duration(ledger, (__s64)(span->total - frame->nested));
	if (depth)
		ledger->irq_frames[(depth - 1) % KW_IRQ_DEPTH].nested += span->total;
	else
		ledger->irq += (__s64)now;
	ledger->irq_depth = depth;
	return true;
}

/* For hooks that never run inside a softirq. The lost run is charged to the interrupted task. */
static __always_inline void ledger_drop_stale_softirq(struct kw_ledger *ledger)
{
	if (kw_unlikely(ledger->softirq < 0)) {
		ledger->softirq += (__s64)ledger->softirq_frame.resumed;
		ledger_lose(ledger, KW_LOSS_UNPAIRED);
	}
}

/* No softirq may be open. */
static __always_inline void ledger_softirq_open(struct kw_ledger *ledger, struct kw_instant now,
						__u32 vec)
{
	ledger->softirq_frame =
		(struct kw_softirq_frame){ .start = now.wall, .resumed = now.irq_free, .vec = vec };
	ledger->softirq -= (__s64)now.irq_free;
}

static __always_inline void ledger_softirq_enter(struct kw_ledger *ledger, struct kw_instant now,
						 __u32 vec)
{
	ledger_drop_stale_softirq(ledger);
	ledger_softirq_open(ledger, now, vec);
}

/* The self time of the open softirq so far. */
static __always_inline __s64 ledger_softirq_clock(const struct kw_ledger *ledger, __u64 irq_free)
{
	return ledger->softirq_frame.banked + (__s64)(irq_free - ledger->softirq_frame.resumed);
}

/* Whether an exit matches the open entry. If not, counts a loss. */
static __always_inline bool ledger_softirq_pairs(struct kw_ledger *ledger, __u32 vec)
{
	if (ledger->softirq < 0 && ledger->softirq_frame.vec == vec)
		return true;
	ledger_drop_stale_softirq(ledger);
	ledger_lose(ledger, KW_LOSS_UNPAIRED);
	return false;
}

static __always_inline struct kw_span ledger_softirq_close(struct kw_ledger *ledger,
							   struct kw_instant now)
{
	const struct kw_softirq_frame *frame = &ledger->softirq_frame;

	ledger->softirq += (__s64)now.irq_free;
	return (struct kw_span){
		.start = frame->start,
		.total = now.wall - frame->start,
		.self = ledger_duration(ledger, ledger_softirq_clock(ledger, now.irq_free)),
		.asleep = frame->asleep,
	};
}

/* On PREEMPT_RT a task can leave the CPU inside a softirq. The frame is parked with the task. */
static __always_inline void ledger_softirq_pause(struct kw_ledger *ledger, struct kw_instant now,
						 struct kw_softirq_frame *parked)
{
	*parked = ledger->softirq_frame;
	parked->banked = ledger_softirq_clock(ledger, now.irq_free);
	parked->asleep -= (__s64)now.wall;
	ledger->softirq += (__s64)now.irq_free;
}

static __always_inline void ledger_softirq_resume(struct kw_ledger *ledger, struct kw_instant now,
						  struct kw_softirq_frame *parked)
{
	ledger->softirq_frame = *parked;
	ledger->softirq_frame.resumed = now.irq_free;
	ledger->softirq_frame.asleep += (__s64)now.wall;
	ledger->softirq -= (__s64)now.irq_free;
	parked->start = 0;
}

/* Ends the running slice at task clock `clock`, and returns its length. */
static __always_inline __u64 ledger_slice_end(struct kw_ledger *ledger, __u64 clock)
{
	__u64 slice = ledger_duration(ledger, (__s64)(clock - ledger->slice_start));

	ledger->slice_start = clock;
	return slice;
}

/* Gives the next slice to a task, which has run for `runtime` so far. */
static __always_inline void ledger_slice_begin(struct kw_ledger *ledger, __u64 task, __u32 slot,
					       __u64 runtime)
{
	__u64 run = runtime - ledger->slice_start;

	ledger->task = task;
	ledger->run = (__s64)run;
	ledger->run_slot = run << KW_SLOT_BITS | slot;
}

static __always_inline void work_frame_begin(struct kw_ledger *ledger, struct kw_work_frame *frame,
					     __u64 now, __u64 clock, __u32 row)
{
	if (kw_unlikely(frame->start))
		ledger_lose(ledger, KW_LOSS_UNPAIRED);
	frame->base = clock;
	frame->asleep = 0;
	frame->row = row;
	kw_barrier();
	frame->start = now;
}

static __always_inline bool work_frame_end(struct kw_ledger *ledger, struct kw_work_frame *frame,
					   __u64 now, __u64 clock, struct kw_span *span)
{
	if (kw_unlikely(!frame->start)) {
		/* Row 0 is a softirq's, so a frame with row 0 was never used. */
		if (frame->row)
			ledger_lose(ledger, KW_LOSS_UNPAIRED);
		else
			ledger_lose(ledger, KW_LOSS_EARLY_WORK);
		return false;
	}
	span->start = frame->start;
	span->total = now - frame->start;
	span->self = ledger_duration(ledger, (__s64)(clock - frame->base));
	span->asleep = stopwatch_read(frame->asleep, now);
	span->row = frame->row;
	frame->start = 0;
	/* A lost switch can hand a worker a slice that began before the item did. */
	if (kw_unlikely(span->self > span->total))
		span->self = span->total;
	return true;
}

static __always_inline void work_frame_sleep(struct kw_work_frame *frame, __u64 now)
{
	if (frame->asleep >= 0)
		frame->asleep -= (__s64)now;
}

static __always_inline void work_frame_wake(struct kw_work_frame *frame, __u64 now)
{
	frame->asleep = (__s64)stopwatch_read(frame->asleep, now);
}

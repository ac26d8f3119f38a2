/*
 * How durations are added up. For BPF and for the host.
 *
 * A writer touches the bucket first and the count last. A reader that finds the buckets adding up
 * to the count has therefore met no writer half way.
 */
#pragma once

#include "shared/ledger.h"

/* Sums only grow. The reader takes the maximum by swapping it for zero. */
struct kw_tally {
	__u64 count;
	__u64 total;
	__u64 max;
	__u64 max_start;
};

/* The durations of one kind of work on one CPU. */
struct kw_series {
	struct kw_tally tally;
	__u64 self;
	__u64 asleep;
	__u64 unhandled; /* calls in which an IRQ handler said that the interrupt was not its own */
	__u64 vector;	 /* for a system vector, its number */
	__u32 buckets[KW_BUCKETS];
};

/* `shared` is for a sum that another CPU, or a task that preempts us, may add to as well. */
#define kw_add(sum, amount, shared)                                                                \
	do {                                                                                       \
		if (shared)                                                                        \
			__sync_fetch_and_add(&(sum), amount);                                      \
		else                                                                               \
			(sum) += (amount);                                                         \
	} while (0)

static __always_inline void tally_add(struct kw_tally *tally, __u64 start, __u64 ns, bool shared)
{
	kw_barrier();
	kw_add(tally->total, ns, shared);
	if (kw_unlikely(ns > tally->max)) {
		tally->max_start = start;
		kw_barrier();
		tally->max = ns;
	}
	kw_barrier();
	kw_add(tally->count, 1, shared);
}

static __always_inline void series_add_wait(struct kw_series *series, __u64 start, __u64 ns,
					    bool shared)
{
	kw_add(series->buckets[bucket_of(ns)], 1, shared);
	tally_add(&series->tally, start, ns, shared);
}

static __always_inline void series_add_run(struct kw_series *series, const struct kw_span *span,
					   bool shared)
{
	kw_add(series->buckets[bucket_of(span->total)], 1, shared);
	kw_barrier();
	kw_add(series->self, span->self, shared);
	if (span->asleep)
		kw_add(series->asleep, span->asleep, shared);
	tally_add(&series->tally, span->start, span->total, shared);
}

/*
 * Adds up durations. Compiles for BPF and for the host.
 *
 * A writer updates the bucket first and the count last. So if the buckets add up to the count, the
 * reader has not seen a partial update.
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
	__u64 unhandled; /* calls in which the handler returned IRQ_NONE */
	__u64 vector;	 /* for a system vector, its number */
	__u32 buckets[KW_BUCKETS];
};

/* With `shared`, adds atomically: another CPU, or a task that preempts us, may add too. */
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

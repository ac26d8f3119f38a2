/* Adds a sleep that has ended to the table of sums. */
#pragma once

#include "shared/generation.h"
#include "sleeps/sleeper.h"
#include "stacks/unwind.h"

KW_TABLE(sleep_sums, struct kw_sleep_sum)

/* In sums.bpf.c. The start of the window that `sleeps_edge` ends. */
extern __u64 sleeps_window_start;

/* A global function, in sums.bpf.c. Returns 1 + the entry's index, or 0 if there is no room. */
__u32 sleep_sum_claim(__u32 generation, __u64 key);

static __always_inline __u32 sleep_sum_probe(__u32 generation, __u64 key, __u32 probe)
{
	return generation * config.sleeps.sums +
	       (((key >> 32) + probe * (__u32)key) & (config.sleeps.sums - 1));
}

static __noinline __attribute__((unused)) void
sleep_add_unlisted(struct kw_sleeper *sleeper, __u64 since, __u64 end, __u64 edge)
{
	__u64 start = kw_once(sleeps_window_start);

	if (since < edge) {
		sleeper->before_edge.earlier_ns =
			sleeper->before_edge.edge > start
				? sleeper->before_edge.earlier_ns + sleeper->before_edge.ns
				: 0;
		sleeper->before_edge.ns = edge - kw_min(kw_max(since, start), edge);
		kw_barrier();
		sleeper->before_edge.edge = edge;
	}
	sleeper->unlisted_ns += end - kw_min(kw_max(since, edge), end);
	sleeper->unlisted++;
}

static __always_inline void sleep_sum_add(struct kw_cpu *cpu, enum kw_writer writer,
					  struct kw_sleeper *sleeper, __u32 index,
					  struct kw_sleep_cause cause, __u64 since, __u64 ns)
{
	__u64 edge = kw_once(sleeps_edge), bucket = forgotten(bucket_of(ns));
	__u64 key = hash_step(hash_step(hash_step(0, kw_min(since, edge)),
					(__u64)index << 32 | cause.waker),
			      bucket << 32 | (__u32)cause.call << 16 | cause.facts) |
		    1;
	__u32 generation = generation_enter(cpu, writer, &generations_in_use[KW_TABLE_SLEEPS]);
	struct kw_sleep_sum *sum = sleep_sums_at(sleep_sum_probe(generation, key, 0));

	if (kw_unlikely(!sum || sum->key != key)) {
		sum = sleep_sums_at(sleep_sum_claim(generation, key) - 1);
		if (sum) {
			sum->cause = cause;
			sum->slot = index;
			sum->bucket = bucket;
			sum->spans_edge = since < edge;
			sum->edge = edge;
		}
	}
	if (sum)
		tally_add(&sum->tally, since, ns, false);
	else
		sleep_add_unlisted(sleeper, since, since + ns, edge);
	if (is_arm64())
		generation_leave(cpu, writer);
	else
		guard_leave_in_order(&cpu->guards[writer]);
}

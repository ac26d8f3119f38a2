/*
 * Keeps an enqueue record for each work item: when, on which workqueue and by whom it was queued.
 * The item may start on any CPU, and there is no lock. A way's `time` is its state: 0 when
 * consumed, KW_ENQUEUE_BUSY while being written, and otherwise the time of queueing.
 *
 * The kernel clears an item's PENDING bit before the start event, so another CPU can queue the item
 * again before its first record is consumed:
 *
 *	worker					queuer
 *	clears PENDING (queued at t1)
 *						sets PENDING
 *						enqueue_put(): earlier = t1, time = t2
 *	enqueue_take(): sees earlier and PENDING,
 *	takes t1, and leaves t2 for the next run
 *
 * The worker also takes `earlier` if it finds the way busy, or loses the cmpxchg on `time`. If
 * PENDING is clear, `earlier` is from a cancelled queueing, and is ignored.
 */
#pragma once

#include "core/maps.h"

KW_ARRAY(enqueue_sets, struct kw_enqueue_set, BPF_F_MMAPABLE)

static __always_inline struct kw_enqueue_set *enqueue_set_of(__u64 work)
{
	return enqueue_sets_at((work * KW_GOLDEN >> 32) & config.enqueue_mask);
}

/* Returns KW_ENQUEUE_WAYS if the item is not in the set. */
static __always_inline __u64 enqueue_way(const struct kw_enqueue_set *set, __u64 work)
{
	__u64 way = 0;

	while (way < KW_ENQUEUE_WAYS && set->work[way] != work)
		way++;
	return way;
}

/* Cancelling an item fires no event, so stale records are normal, and the oldest is evicted. */
static __always_inline __u64 enqueue_oldest_way(const struct kw_enqueue_set *set)
{
	__u64 min = set->time[0];
	__u64 oldest = 0;

	for (__u64 way = 1; way < KW_ENQUEUE_WAYS; way++) {
		__u64 time = set->time[way];

		if (time < min) {
			min = time;
			oldest = way;
		}
	}
	return oldest;
}

/* Returns false if a record was lost: this one, or one that it evicted. */
static __always_inline bool enqueue_put(__u64 work, const struct kw_enqueue *record, __u64 now)
{
	struct kw_enqueue_set *set = enqueue_set_of(work);

	for (int tries = 0; set && tries < 2; tries++) {
		__u64 way = enqueue_way(set, work);
		__u64 time;
		bool same;

		if (way == KW_ENQUEUE_WAYS)
			way = enqueue_oldest_way(set);
		kw_opaque(way);
		way %= KW_ENQUEUE_WAYS;
		time = set->time[way];
		if (time == KW_ENQUEUE_BUSY)
			continue;
		/* Before the cmpxchg, so that a starting item can always find its time. */
		same = set->work[way] == work;
		set->ways[way].earlier = same ? time : 0;
		if (__sync_val_compare_and_swap(&set->time[way], time, KW_ENQUEUE_BUSY) != time)
			continue;
		set->work[way] = work;
		set->ways[way].record = *record;
		__sync_lock_test_and_set(&set->time[way], now);
		return same || !time;
	}
	return false;
}

/* Returns when the item was queued, or 0. PENDING is set before the put, so it is read last. */
static __always_inline __u64 enqueue_take(const struct work_struct *item, __u64 func,
					  struct kw_enqueue *record)
{
	__u64 work = address_of(item);
	struct kw_enqueue_set *set = enqueue_set_of(work);
	__u64 way = set ? enqueue_way(set, work) : KW_ENQUEUE_WAYS;
	__u64 time;
	bool replaced;

	kw_opaque(way);
	if (!set || way >= KW_ENQUEUE_WAYS)
		return 0;
	time = kw_once(set->time[way]);
	if (!time || set->ways[way].record.func != func)
		return 0;
	kw_barrier();
	*record = set->ways[way].record;
	replaced = time == KW_ENQUEUE_BUSY || (kw_once(set->ways[way].earlier) &&
					       kw_once(item->data.counter) & WORK_STRUCT_PENDING);
	if (!replaced && __sync_val_compare_and_swap(&set->time[way], time, 0) == time)
		return time;
	return __sync_lock_test_and_set(&set->ways[way].earlier, 0);
}

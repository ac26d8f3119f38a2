/* Remembers when, where and by whom each work item was queued, until it starts on any CPU. */
#pragma once

#include "core/maps.h"

KW_ARRAY(enqueue_sets, struct kw_enqueue_set, BPF_F_MMAPABLE)

static __always_inline struct kw_enqueue_set *stamp_set_of(__u64 work)
{
	return enqueue_sets_at((work * KW_GOLDEN >> 32) & config.enqueue_mask);
}

/* Returns KW_ENQUEUE_WAYS if the item has no place in the set. */
static __always_inline __u64 stamp_way(const struct kw_enqueue_set *set, __u64 work)
{
	__u64 way = 0;

	while (way < KW_ENQUEUE_WAYS && set->work[way] != work)
		way++;
	return way;
}

/* A cancelled item fires no event, so stale stamps are normal and the oldest gives way. */
static __always_inline __u64 stamp_oldest_way(const struct kw_enqueue_set *set)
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

/* Returns false if a stamp was lost: this one, or the one that it pushed out. */
static __always_inline bool stamp_put(__u64 work, const struct kw_enqueue *stamp, __u64 now)
{
	struct kw_enqueue_set *set = stamp_set_of(work);

	for (int tries = 0; set && tries < 2; tries++) {
		__u64 way = stamp_way(set, work);
		__u64 time;
		bool same;

		if (way == KW_ENQUEUE_WAYS)
			way = stamp_oldest_way(set);
		kw_opaque(way);
		way %= KW_ENQUEUE_WAYS;
		time = set->time[way];
		if (time == KW_ENQUEUE_BUSY)
			continue;
		/* This comes first, so that an item that is starting finds its time throughout. */
		same = set->work[way] == work;
		set->ways[way].earlier = same ? time : 0;
		if (__sync_val_compare_and_swap(&set->time[way], time, KW_ENQUEUE_BUSY) != time)
			continue;
		set->work[way] = work;
		set->ways[way].stamp = *stamp;
		__sync_lock_test_and_set(&set->time[way], now);
		return same || !time;
	}
	return false;
}

/*
 * Returns when the item was queued, or 0. It can be queued again just before its start event, or
 * during it: this run then takes the earlier time and leaves the stamp for the next. An earlier
 * time of an item that is not pending was cancelled. The kernel sets that bit before the queue
 * event, so it is read after the stamp.
 */
static __always_inline __u64 stamp_take(const struct work_struct *item, __u64 func,
					struct kw_enqueue *stamp)
{
	__u64 work = address_of(item);
	struct kw_enqueue_set *set = stamp_set_of(work);
	__u64 way = set ? stamp_way(set, work) : KW_ENQUEUE_WAYS;
	__u64 time;
	bool replaced;

	kw_opaque(way);
	if (!set || way >= KW_ENQUEUE_WAYS)
		return 0;
	time = kw_once(set->time[way]);
	if (!time || set->ways[way].stamp.func != func)
		return 0;
	kw_barrier();
	*stamp = set->ways[way].stamp;
	replaced = time == KW_ENQUEUE_BUSY || (kw_once(set->ways[way].earlier) &&
					       kw_once(item->data.counter) & WORK_STRUCT_PENDING);
	if (!replaced && __sync_val_compare_and_swap(&set->time[way], time, 0) == time)
		return time;
	return __sync_lock_test_and_set(&set->ways[way].earlier, 0);
}

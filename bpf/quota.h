/*
 * How much of a wait a cgroup's CPU quota caused. No tracepoint tells, but each cfs_rq adds up the
 * time that it has been throttled, by its own quota or an ancestor's. The run-queue lock is held.
 */
#pragma once

#include "identity.h"
#include "pairs.h"

/* This clock slows with the CPU's frequency, and catches up when the CPU idles. */
static __always_inline __u64 since_throttled(const struct cfs_rq *queue)
{
	return queue->rq->clock_pelt - queue->rq->lost_idle_time - queue->throttled_clock_pelt;
}

/* With a throttling that still lasts. The better clock came with commit 677ea015f231. */
static __always_inline __u64 throttled_ns(const struct cfs_rq *queue, bool throttled)
{
	if (!bpf_core_field_exists(queue->throttled_clock_self_time))
		return queue->throttled_clock_pelt_time + (throttled ? since_throttled(queue) : 0);
	if (throttled && queue->throttled_clock_self)
		return queue->throttled_clock_self_time + queue->rq->clock -
		       queue->throttled_clock_self;
	return queue->throttled_clock_self_time;
}

static __always_inline void quota_leg_begin(struct kw_victim *victim,
					    const struct task_struct *task)
{
	const struct cfs_rq *queue;

	if (!config.blame.quotas)
		return;
	queue = task->se.cfs_rq;
	victim->queue = address_of(queue);
	victim->began_throttled = queue->throttle_count;
	victim->throttled_ns = throttled_ns(queue, victim->began_throttled);
}

/* A throttling stamps its own queue and all below it, so the latest and highest stamp is its. */
static __always_inline __u64 quota_holder(const struct task_struct *task)
{
	const struct sched_entity *entity = task->se.parent;
	const struct cfs_rq *found = task->se.cfs_rq;
	const struct cgroup *cgroup;

	for (int depth = 0; entity && depth < KW_CGROUP_DEPTH; depth++) {
		const struct cfs_rq *queue = entity->cfs_rq;

		if (queue->runtime_enabled &&
		    (!found->runtime_enabled ||
		     queue->throttled_clock_pelt >= found->throttled_clock_pelt))
			found = queue;
		entity = entity->parent;
	}
	cgroup = found->tg->css.cgroup;
	cgroup_remember_path(cgroup);
	/* The group that the scheduler makes for a session has no cgroup. */
	return holder_of(KW_HOLDER_QUOTA, cgroup ? cgroup_key(cgroup) : 0);
}

/*
 * Sets the leg's gap. Several throttlings in one leg become one of their total length. After a move
 * the queue's total at the start is not known, and a throttling is taken to last to the leg's end.
 */
static __noinline void quota_leg_end(struct kw_wait_leg *leg, const struct kw_victim *victim,
				     const struct task_struct *task)
{
	const struct cfs_rq *queue = task->se.cfs_rq;
	__u64 length = leg->span.end - leg->span.start;
	bool same_queue = victim->queue == address_of(queue);
	__u64 gap = throttled_ns(queue, queue->throttle_count) - victim->throttled_ns;
	__u64 age;

	if (same_queue ? !gap : !queue->throttled_clock_pelt)
		return;
	age = same_queue && victim->began_throttled ? length : since_throttled(queue);
	if (!same_queue && age > length)
		return;
	gap = same_queue ? kw_min(gap, length) : age;
	leg->span.gap_start = leg->span.end - kw_max(kw_min(age, length), gap);
	leg->span.gap_end = leg->span.gap_start + gap;
	leg->quota = quota_holder(task);
}

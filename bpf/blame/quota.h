/*
 * Works out how much of a wait a cgroup's CPU quota caused. Throttling has no tracepoint, but each
 * cfs_rq adds up the time that it has been throttled, by its own quota or an ancestor's.
 *
 * The run queue's clock may be stale at a segment's start, since a waker does not hold its lock. It
 * is fresh at the end, so the clock at the start is derived from there.
 */
#pragma once

#include "shared/pairs.h"
#include "tasks/identity.h"

/* Allows for a late period timer, and for interrupts and steal, which the PELT clock leaves out. */
#define KW_THROTTLE_SLACK_NS 1000000

/* This clock slows with the CPU's frequency, and catches up when the CPU idles. */
static __always_inline __u64 pelt_clock(const struct cfs_rq *queue)
{
	return queue->rq->clock_pelt - queue->rq->lost_idle_time;
}

/* throttled_clock_self_time, which runs on the plain rq clock, came with commit 677ea015f231. */
static __always_inline bool has_self_time(const struct cfs_rq *queue)
{
	return bpf_core_field_exists(queue->throttled_clock_self_time);
}

static __always_inline __u64 throttling_clock(const struct cfs_rq *queue)
{
	return has_self_time(queue) ? queue->rq->clock : pelt_clock(queue);
}

/* The throttled time as a stopwatch (see ledger.h) on throttling_clock(). `read` reads a field. */
#define throttled_watch(read, queue, throttled)                                                    \
	(__s64)(has_self_time(queue)                                                               \
			? read(queue, throttled_clock_self_time) -                                 \
				  ((throttled) ? read(queue, throttled_clock_self) : 0)            \
			: read(queue, throttled_clock_pelt_time) -                                 \
				  ((throttled) ? read(queue, throttled_clock_pelt) : 0))

#define READ_DIRECTLY(pointer, field) ((pointer)->field)

static __always_inline void quota_segment_begin(struct kw_victim *victim,
						const struct task_struct *task)
{
	const struct cfs_rq *queue;

	if (!config.blame.quotas)
		return;
	queue = task->se.cfs_rq;
	victim->queue = address_of(queue);
	victim->began_throttled = queue->throttle_count;
	victim->throttled = throttled_watch(READ_DIRECTLY, queue, victim->began_throttled);
}

/*
 * The task does not point to its new cfs_rq yet, so that is read from its task group's array. Newer
 * kernels have no such array, and they let a woken task run whatever its quota.
 */
static __always_inline void quota_segment_move(struct kw_victim *victim,
					       const struct task_struct *task, __u32 to)
{
	const struct task_group *group;
	struct cfs_rq *queue; /* not const, which BPF_CORE_READ() would copy to its variable */

	victim->queue = 0;
	if (!config.blame.finds_queues)
		return;
	group = task->se.cfs_rq->tg;
	if (!group->css.parent ||
	    bpf_probe_read_kernel(&queue, sizeof(__u64),
				  (void *)address_of(group->cfs_rq) + to * sizeof(__u64)) ||
	    (__u64)BPF_CORE_READ(queue, tg) != address_of(group))
		return;
	victim->queue = (__u64)queue;
	victim->began_throttled = BPF_CORE_READ(queue, throttle_count);
	victim->throttled = throttled_watch(BPF_CORE_READ, queue, victim->began_throttled);
}

/*
 * Throttling gives a cfs_rq and all below it one timestamp, so the latest and highest one is the
 * cause. That one may have no quota any more, if removing the quota is what ended the wait.
 */
static __always_inline const struct task_group *quota_group(const struct task_struct *task)
{
	const struct sched_entity *entity = task->se.parent;
	const struct cfs_rq *found = task->se.cfs_rq;
	bool may_be_cause = found->runtime_enabled;

	for (int depth = 0; entity && depth < KW_CGROUP_DEPTH; depth++) {
		const struct cfs_rq *queue = entity->cfs_rq;

		if (queue->throttled_clock_pelt == found->throttled_clock_pelt ||
		    (queue->runtime_enabled &&
		     (!may_be_cause ||
		      queue->throttled_clock_pelt > found->throttled_clock_pelt))) {
			found = queue;
			may_be_cause = true;
		}
		entity = entity->parent;
	}
	return found->tg;
}

static __always_inline __u64 quota_owner(const struct task_group *group)
{
	const struct cgroup *cgroup = group->css.cgroup;

	cgroup_remember_path(cgroup);
	/* An autogroup has no cgroup. */
	return owner_of(KW_OWNER_QUOTA, cgroup ? cgroup_key(cgroup) : 0);
}

/* The time from the start of a quota's period to `time`. The timer keeps its phase when it stops.
 */
static __always_inline __u64 period_offset(const struct task_group *group, __u64 time)
{
	__u64 period = group->cfs_bandwidth.period;

	return (time % period + period -
		(__u64)group->cfs_bandwidth.period_timer.node.expires % period) %
	       period;
}

/*
 * The kernel keeps only the total throttled time and the start of the latest throttling, `age` ago.
 * Returns whether the segment may have had an earlier one. Throttling ends when a period starts, so
 * there was none if no period started before the gap, or if the gap ends as a period starts.
 */
static __always_inline bool may_be_throttled_twice(const struct kw_wait_segment *segment,
						   const struct kw_victim *victim,
						   const struct task_group *group, __u64 age)
{
	const struct kw_segment *span = &segment->span;

	if (victim->began_throttled)
		return age + KW_THROTTLE_SLACK_NS < span->end - span->start;
	if (age + KW_THROTTLE_SLACK_NS < segment->throttled_ns)
		return true;
	return period_offset(group, span->gap_start) < span->gap_start - span->start &&
	       span->gap_end + KW_THROTTLE_SLACK_NS < span->end &&
	       period_offset(group, span->gap_end + KW_THROTTLE_SLACK_NS) >
		       2 * KW_THROTTLE_SLACK_NS;
}

/*
 * Sets the segment's gap. If the throttled time cannot be placed, the gap is the whole segment. If
 * the cfs_rq's total at the start is unknown, the gap is assumed to last to the end.
 */
static __noinline void quota_segment_end(struct kw_wait_segment *segment,
					 const struct kw_victim *victim,
					 const struct task_struct *task)
{
	const struct cfs_rq *queue = task->se.cfs_rq;
	__u64 length = segment->span.end - segment->span.start;
	bool same_queue = victim->queue == address_of(queue);
	__u64 clock = throttling_clock(queue), age;
	__s64 watch = throttled_watch(READ_DIRECTLY, queue, queue->throttle_count);
	__u64 gap =
		stopwatch_read(watch, clock) - stopwatch_read(victim->throttled, clock - length);
	const struct task_group *group;

	if (same_queue ? (__s64)gap <= 0 : !queue->throttled_clock_pelt)
		return;
	age = pelt_clock(queue) - queue->throttled_clock_pelt;
	if (!same_queue && age > length)
		return;
	gap = same_queue ? kw_min(gap, length) : age;
	segment->span.gap_start = same_queue && victim->began_throttled
					  ? segment->span.start
					  : segment->span.end - kw_max(kw_min(age, length), gap);
	segment->span.gap_end = segment->span.gap_start + gap;
	segment->throttled_ns = gap;
	group = quota_group(task);
	if (same_queue && may_be_throttled_twice(segment, victim, group, age)) {
		segment->span.gap_start = segment->span.start;
		segment->span.gap_end = segment->span.end;
	}
	segment->quota = quota_owner(group);
}

/* Divides a victim's wait into segments: one for each CPU on which it waits. */
#pragma once

#include "blame/owners.h"
#include "blame/quota.h"

static __always_inline void segment_unmark(const struct kw_victim *victim)
{
	struct kw_blamer *blamer = blamers_at(victim->cpu);

	if (blamer)
		timeline_wait_ends(&blamer->line, victim->mark);
}

/* The previous wait is still open if the task was woken before it had left its CPU. */
static __always_inline void wait_begin(struct kw_victim *victim, const struct kw_task *slot,
				       const struct task_struct *task, __u32 cpu_id, __u64 now)
{
	if (kw_unlikely(victim->since))
		segment_unmark(victim);
	victim->since = now;
	victim->waits_before = slot->waits.count;
	victim->moves = 0;
	segment_begin(victim, cpu_id, now);
	quota_segment_begin(victim, task);
}

/* Fills in the current segment as it stands at `now`. */
static __always_inline void segment_fill(struct kw_wait_segment *segment,
					 const struct kw_victim *victim,
					 const struct task_struct *task, __u64 now)
{
	*segment = (struct kw_wait_segment){ .span = { .start = victim->segment_start,
						       .end = kw_max(now, victim->segment_start) },
					     .cpu = victim->cpu };
	if (config.blame.quotas)
		quota_segment_end(segment, victim, task);
}

static __always_inline void segment_end(struct kw_victim *victim, const struct task_struct *task,
					__u64 now)
{
	segment_fill(&victim->segments[ring_index(victim->moves, KW_SEGMENTS)], victim, task, now);
}

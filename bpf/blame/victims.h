/* Blame's part of the scheduler's hooks, which follows each victim's wait from CPU to CPU. */
#pragma once

#include "blame/segments.h"
#include "events/wait_record.h"
#include "tasks/switch.h"

/* A global function, in split.bpf.c. */
int wait_split(__u32 index, __u64 now);

/* If the slot did not count the wait, it is stale after a lost event, or this CPU is unwatched. */
static __always_inline void long_wait_ends(const struct task_struct *task, struct kw_victim *victim,
					   __u32 index, __u64 now)
{
	const struct kw_task *slot = tasks_at(index);

	if (!slot || slot->waits.count != victim->waits_before + 1)
		return;
	segment_end(victim, task, now);
	wait_split(index, now);
	if (event_reaches_min(CLASS_TASK, now - victim->since, 0))
		blamed_wait_send(task, index, victim->since, now);
}

static __always_inline void victim_arrives(const struct task_struct *task, __u32 index, __u64 now)
{
	struct kw_victim *victim = victims_at(index);

	if (!victim || !victim->since)
		return;
	segment_unmark(victim);
	if (kw_unlikely((__s64)(now - victim->since) >= (__s64)config.blame.min_ns))
		long_wait_ends(task, victim, index, now);
	victim->since = 0;
}

static __always_inline void victim_leaves(const struct task_struct *task, __u32 index, __u32 next,
					  __u32 cpu_id, __u64 now)
{
	const struct kw_task *slot = tasks_at(index);
	struct kw_victim *victim;

	if (!slot || slot->wait_start != now)
		return;
	victim = victims_at(index);
	if (!victim || !victim->wanted)
		return;
	wait_begin(victim, slot, task, cpu_id, now);
	self_induced_note_preemption(index, next);
}

/* switch_account() with blame's part, if blame is on. Call switch_repair() first. */
static __always_inline void switch_with_blame(const struct switch_event *event, struct kw_cpu *cpu,
					      __u32 cpu_id, __u64 now)
{
	__u32 from = ledger_slot(&cpu->ledger);

	if (config.blame.pairs)
		timeline_note_owner(cpu, cpu_id, now, false, KW_FOLD_MANY);
	switch_account(event, cpu, cpu_id, now);
	if (!config.blame.pairs)
		return;
	victim_leaves(event->prev, from, ledger_slot(&cpu->ledger), cpu_id, now);
	victim_arrives(event->next, ledger_slot(&cpu->ledger), now);
}

/* `now` is 0 if the clock has not been read yet. */
static __always_inline void victim_woken(const struct task_struct *task, struct kw_task *slot,
					 __u32 index, __u64 now, bool is_new)
{
	struct kw_victim *victim = victims_at(index);
	struct kw_pending_event *pending;

	if (!victim || !victim->wanted)
		return;
	slot->wait_start = now ?: bpf_ktime_get_ns();
	wait_begin(victim, slot, task, task->thread_info.cpu, slot->wait_start);
	pending = is_new && config.events.self_induced ? pending_events_at(index) : NULL;
	if (pending)
		pending->wait_level = 0;
}

/* A task that is being woken has not waited on its old CPU, so its first segment moves with it. */
static __always_inline void victim_migrates(const struct task_struct *task, __u32 to)
{
	__u32 index = slot_find(task);
	struct kw_victim *victim = index ? victims_at(index) : NULL;
	struct kw_blamer *from = victim && victim->since ? blamers_at(victim->cpu) : NULL;
	__u64 now;

	if (!from || victim->cpu == to)
		return;
	if (task->__state == TASK_WAKING) {
		now = victim->since;
		timeline_wait_ends(&from->line, victim->mark);
	} else {
		now = bpf_ktime_get_ns();
		/* Both ends of a segment need an isolated slice, so both marks stay. */
		timeline_wait_begins(&from->line);
		segment_end(victim, task, now);
		victim->moves++;
	}
	segment_begin(victim, to, now);
	quota_segment_move(victim, task, to);
}

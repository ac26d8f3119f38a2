/*
 * Recognises the events that printing trace events causes. Each line that reaches a terminal queues
 * a work item, wakes two tasks and sends IPIs. Printing those events too would never end.
 */
#pragma once

#include "core/maps.h"
#include "shared/events.h"

/*
 * The level of an event that our output causes directly. The level falls by one with each task that
 * passes it on, as from a terminal to its display server. 0 means not self-induced.
 */
#define KW_SELF_INDUCED_DIRECT 4

/* How long the effects of one wakeup are assumed to last. */
#define KW_SELF_INDUCED_NS 200000

/* Indexed like the task slots. A BH work item has no worker, and uses its CPU's idle slot. */
KW_ARRAY(pending_events, struct kw_pending_event, 0)

/* In sched.bpf.c. The pids of the loader and of the readers in its pipeline, padded with 0. */
extern __u32 output_pids[KW_OUTPUT_PIDS];
extern __u64 self_induced_woke_at;

static __always_inline bool pid_carries_output(__u32 pid)
{
	for (int i = 0; pid && i < KW_OUTPUT_PIDS; i++) {
		if (output_pids[i] == pid)
			return true;
	}
	return false;
}

/* The level that the task in a slot passes on to whatever it queues or wakes. */
static __always_inline __u8 slot_induced_level(__u32 index)
{
	const struct kw_pending_event *pending = pending_events_at(index);
	const struct kw_task *slot = tasks_at(index);

	if (!slot || !pending)
		return 0;
	if (slot->in_work)
		return pending->work_level;
	if (pid_carries_output(slot->id.pid))
		return KW_SELF_INDUCED_DIRECT;
	return pending->wait_level ? pending->wait_level - 1 : 0;
}

static __always_inline __u8 current_induced_level(void)
{
	const struct kw_cpu *cpu =
		config.events.self_induced ? cpus_at(bpf_get_smp_processor_id()) : NULL;

	if (!cpu || cpu->ledger.irq_depth || cpu->ledger.softirq < 0)
		return 0;
	return slot_induced_level(ledger_slot(&cpu->ledger));
}

static __always_inline void self_induced_note_wakeup(__u32 index)
{
	struct kw_pending_event *pending = index ? pending_events_at(index) : NULL;
	__u8 level = current_induced_level();

	if (level)
		self_induced_woke_at = bpf_ktime_get_ns();
	if (pending)
		pending->wait_level = level;
}

/* Outside x86, all IPIs have ordinary handlers, named "IPI". */
static __always_inline bool row_is_ipi(__u32 row)
{
	const struct kw_label *label = labels_at(row);

	if (row < config.cpus * KW_FIXED_ROWS)
		return row % KW_FIXED_ROWS == KW_ROW_reschedule ||
		       row % KW_FIXED_ROWS == KW_ROW_call_function_single;
	return label && label->name[0] == 'I' && label->name[1] == 'P' && label->name[2] == 'I';
}

static __always_inline bool irq_is_self_induced(__u32 row, __u64 start)
{
	return start + KW_SELF_INDUCED_NS - kw_once(self_induced_woke_at) <
		       2 * KW_SELF_INDUCED_NS &&
	       row_is_ipi(row);
}

/* If a self-induced task preempts another, the wait gets level 1, which is not passed on. */
static __always_inline void self_induced_note_preemption(__u32 from, __u32 to)
{
	struct kw_pending_event *leaving =
		config.events.self_induced ? pending_events_at(from) : NULL;
	const struct kw_pending_event *arriving = leaving ? pending_events_at(to) : NULL;
	__u8 level;

	if (!leaving || !arriving)
		return;
	level = slot_induced_level(from);
	leaving->wait_level = level ? level : arriving->wait_level || slot_induced_level(to);
}

/* A long indirect event is shown, since something else may have made it long. */
static __always_inline bool is_self_induced(__u8 level, __u64 ns)
{
	return level == KW_SELF_INDUCED_DIRECT || (level && ns < KW_SELF_INDUCED_NS);
}

static __always_inline bool wait_is_self_induced(__u32 index, __u64 ns)
{
	const struct kw_pending_event *pending =
		config.events.self_induced ? pending_events_at(index) : NULL;

	return pending && (is_self_induced(pending->wait_level, ns) ||
			   slot_induced_level(index) == KW_SELF_INDUCED_DIRECT);
}

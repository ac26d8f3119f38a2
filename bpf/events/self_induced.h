/*
 * Tells the events that printing trace events sets off. Each line that reaches a terminal queues a
 * work item, wakes two tasks and sends IPIs; printed in turn, those would never end.
 */
#pragma once

#include "core/maps.h"
#include "shared/events.h"

/* An echo fades by one with each task that passes it on, as a terminal does to its display. */
#define KW_SELF_INDUCED_DIRECT 4

/* How long the consequences of one wakeup are taken to last. */
#define KW_SELF_INDUCED_NS 200000

/* An item of a BH workqueue has no worker, and uses the place of its CPU's idle task. */
KW_ARRAY(pending_events, struct kw_pending_event, 0)

/* In sched.bpf.c. The loader and those after it in a pipeline; the rest are 0. */
extern __u32 self_induced_pids[KW_SELF_INDUCED_PIDS];
extern __u64 self_induced_woke_at;

static __always_inline bool pid_is_self_induced(__u32 pid)
{
	for (int i = 0; pid && i < KW_SELF_INDUCED_PIDS; i++) {
		if (self_induced_pids[i] == pid)
			return true;
	}
	return false;
}

/* How much of an echo the task in a slot passes on to what it queues or wakes. */
static __always_inline __u8 slot_self_induced(__u32 index)
{
	const struct kw_pending_event *pending_event = pending_events_at(index);
	const struct kw_task *slot = tasks_at(index);

	if (!slot || !pending_event)
		return 0;
	if (slot->in_work)
		return pending_event->work_self_induced;
	if (pid_is_self_induced(slot->id.pid))
		return KW_SELF_INDUCED_DIRECT;
	return pending_event->wait_self_induced ? pending_event->wait_self_induced - 1 : 0;
}

static __always_inline __u8 running_self_induced(void)
{
	const struct kw_cpu *cpu =
		config.events.self_induced ? cpus_at(bpf_get_smp_processor_id()) : NULL;

	if (!cpu || cpu->ledger.irq_depth || cpu->ledger.softirq < 0)
		return 0;
	return slot_self_induced(ledger_slot(&cpu->ledger));
}

static __always_inline void self_induced_note_wakeup(__u32 index)
{
	struct kw_pending_event *pending_event = index ? pending_events_at(index) : NULL;
	__u8 self_induced = running_self_induced();

	if (self_induced)
		self_induced_woke_at = bpf_ktime_get_ns();
	if (pending_event)
		pending_event->wait_self_induced = self_induced;
}

/* Other architectures than x86 have one handler by that name for them all. */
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

/* A task that gives way to an echo waits because of it, and passes nothing on. */
static __always_inline void self_induced_note_preemption(__u32 from, __u32 to)
{
	struct kw_pending_event *leaving =
		config.events.self_induced ? pending_events_at(from) : NULL;
	const struct kw_pending_event *arriving = leaving ? pending_events_at(to) : NULL;
	__u8 self_induced;

	if (!leaving || !arriving)
		return;
	self_induced = slot_self_induced(from);
	leaving->wait_self_induced =
		self_induced ? self_induced : arriving->wait_self_induced || slot_self_induced(to);
}

/* One that is not direct may have grown long for other reasons, and is shown then. */
static __always_inline bool is_self_induced(__u8 self_induced, __u64 ns)
{
	return self_induced == KW_SELF_INDUCED_DIRECT || (self_induced && ns < KW_SELF_INDUCED_NS);
}

static __always_inline bool wait_is_self_induced(__u32 index, __u64 ns)
{
	const struct kw_pending_event *pending_event =
		config.events.self_induced ? pending_events_at(index) : NULL;

	return pending_event && (is_self_induced(pending_event->wait_self_induced, ns) ||
				 slot_self_induced(index) == KW_SELF_INDUCED_DIRECT);
}

static __always_inline void self_induced_count(void)
{
	struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());

	if (cpu)
		ledger_lose(&cpu->ledger, KW_LOSS_SELF_INDUCED);
}

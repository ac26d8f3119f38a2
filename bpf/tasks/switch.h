/* Accounts for context switches: the task level of the ledger, and how long tasks wait. */
#pragma once

#include "events/ring.h"
#include "tasks/waits.h"
#include "work/rows.h"

/* A global function, in sched.bpf.c. Returns 1 + the index of a histogram, or 0. */
__u32 hist_claim(__u32 slot_index);

static __always_inline void wait_bin(struct kw_cpu *cpu, struct kw_task *slot, __u32 index,
				     __u64 bucket)
{
	struct kw_task_hist *hist;

	if (kw_unlikely(!slot->hist)) {
		__u64 count = slot->waits.count;

		kw_opaque(count);
		if (count < KW_FIRST_WAITS) {
			slot->first_waits[count] = bucket;
			return;
		}
		slot->hist = hist_claim(index);
	}
	hist = hists_at(slot->hist - 1);
	if (hist) {
		hist->buckets[bucket]++;
	} else {
		slot->unbinned++;
		ledger_lose(&cpu->ledger, KW_LOSS_TASK_HIST);
	}
}

static __always_inline void wait_finish(struct kw_cpu *cpu, struct kw_task *slot, __u32 index,
					__u64 now)
{
	__u64 start = slot->wait_start;
	struct kw_series *series;
	__u64 ns;

	slot->wait_start = 0;
	if (!start || (config.cpu_filter && cpu->unwatched))
		return;
	ns = ledger_duration(&cpu->ledger, (__s64)(now - start));
	if (!config.waits_by_cpu) {
		wait_bin(cpu, slot, index, bucket_of(ns));
		tally_add(&slot->waits, start, ns, false);
		if (event_reaches_min(CLASS_TASK, ns, 0) && !config.blame.pairs)
			wait_send(index, start, start + ns);
		return;
	}
	series = latencies_at(row_fixed(bpf_get_smp_processor_id(), KW_ROW_TASKS));
	if (series)
		series_add_wait(series, start, ns, false);
}

static __always_inline void softirq_leave(struct kw_ledger *ledger, struct kw_instant now)
{
	__u32 index = ledger_slot(ledger);
	struct kw_softirq_frame *parked;

	if (config.softirqs_sleep && ledger->softirq < 0 && slot_is_per_task(index)) {
		parked = parked_softirqs_at(index);
		if (parked)
			ledger_softirq_pause(ledger, now, parked);
	}
	ledger_drop_stale_softirq(ledger);
}

static __always_inline void softirq_arrive(struct kw_ledger *ledger, struct kw_instant now,
					   __u32 index)
{
	struct kw_softirq_frame *parked = config.softirqs_sleep ? parked_softirqs_at(index) : NULL;

	if (parked && parked->start)
		ledger_softirq_resume(ledger, now, parked);
}

/* The arguments of sched_switch. */
struct switch_event {
	__u64 preempt;
	const struct task_struct *prev;
	const struct task_struct *next;
};

/* A task can be preempted on its way to sleep, and is still runnable then. */
static __always_inline bool stays_runnable(const struct switch_event *event)
{
	return event->preempt || event->prev->__state == TASK_RUNNING;
}

static __always_inline void slice_end(const struct switch_event *event, struct kw_cpu *cpu,
				      struct kw_task *slot, __u64 ns, __u64 now)
{
	slot_charge(cpu, slot, ns);
	if (config.task_latency)
		wait_start_on_leaving(slot, event->prev, stays_runnable(event), now);
	steal_charge(cpu, ledger_slot(&cpu->ledger), event->prev, ns);
}

static __always_inline void slice_begin(struct kw_cpu *cpu, struct kw_task *slot, __u32 index,
					__u64 tag, __u64 now)
{
	bool times_waits = config.task_latency;

	ledger_slice_begin(&cpu->ledger, tag, index, slot->runtime);
	if (!config.cpu_filter || !cpu->unwatched)
		slot->slices++;
	if (times_waits && slot_is_per_task(index))
		wait_finish(cpu, slot, index, now);
}

static __always_inline void task_leave(const struct switch_event *event, struct kw_cpu *cpu,
				       struct kw_instant now)
{
	const struct task_struct *task = event->prev;
	struct kw_ledger *ledger = &cpu->ledger;
	struct kw_task *slot;
	__u32 index;

	if (ledger->task != tag_of(task))
		slot_sync(cpu, task, ledger_task_clock(ledger, now.irq_free));
	softirq_leave(ledger, now);
	index = ledger_slot(ledger);
	slot = tasks_at(index);
	if (!slot)
		return;
	slice_end(event, cpu, slot, ledger_slice_end(ledger, now.irq_free - ledger->softirq),
		  now.wall);
	if (slot->in_work)
		work_frame_sleep(&slot->work, now.wall);
	title_follow(slot);
	if (task->__state == TASK_DEAD && slot_is_per_task(index))
		slot_retire(cpu, slot);
}

static __always_inline void task_arrive(struct kw_cpu *cpu, const struct task_struct *task,
					struct kw_instant now)
{
	__u32 found = slot_find_or_open(cpu, task), index = found;
	struct kw_task *slot = tasks_at(index);

	if (slot && slot_has_moved(slot, index, task)) {
		index = slot_follow_move(cpu, index, task);
		slot = tasks_at(index);
	}
	if (!slot)
		return;
	/* So that the next switch to the idle task takes the fast path. */
	if (!task->pid) {
		slot->tag = tag_of(task);
		slot->membership = membership_of(task);
	}
	slice_begin(cpu, slot, index, tag_of(task), now.wall);
	if (slot->in_work)
		work_frame_wake(&slot->work, now.wall);
	softirq_arrive(&cpu->ledger, now, found);
}

static __noinline void switch_slow(const struct switch_event *event, struct kw_cpu *cpu, __u64 wall)
{
	struct kw_instant now = { .wall = wall };

	ledger_drop_stale_irq(&cpu->ledger);
	now.irq_free = wall - cpu->ledger.irq;
	task_leave(event, cpu, now);
	task_arrive(cpu, event->next, now);
}

/* For the parts that read the ledger before switch_account() does. `task` is leaving the CPU. */
static __always_inline void switch_repair(struct kw_cpu *cpu, const struct task_struct *task,
					  __u64 now)
{
	ledger_drop_stale_irq(&cpu->ledger);
	if (kw_unlikely(cpu->ledger.task != tag_of(task)))
		slot_sync(cpu, task, ledger_task_clock(&cpu->ledger, now - cpu->ledger.irq));
}

/* The fast path is for two known tasks, with nothing open, lost, dying or moved. */
static __always_inline bool switch_is_fast(const struct switch_event *event,
					   const struct kw_ledger *ledger,
					   const struct kw_task *from, const struct kw_task *to,
					   __u64 now)
{
	__u64 slow = now - ledger->irq - ledger->softirq - ledger->slice_start;

	slow = (slow | ledger->irq | ledger->softirq) >> 63 | from->leaves_slowly | to->in_work;
	kw_opaque(slow);
	slow |= (ledger->task ^ tag_of(event->prev)) | (event->prev->__state & TASK_DEAD);
	kw_opaque(slow);
	slow |= to->tag ^ tag_of(event->next);
	kw_opaque(slow);
	slow |= config.softirqs_sleep;
	if (moves_are_followed())
		slow |= to->membership ^ membership_of(event->next);
	kw_opaque(slow);
	return !slow;
}

/*
 * Only four values outlive the lookups, one for each callee-saved register. Keep it so: spills
 * cost, and a frame of 64 bytes makes new kernels give the program a slower, private stack.
 */
static __always_inline void switch_account(const struct switch_event *event, struct kw_cpu *cpu,
					   __u32 index, __u64 now)
{
	struct kw_task *from, *to;
	__u64 clock;

	if (event->next->pid)
		index = slot_probe(home_of(event->next, 0), 0, 0);
	from = tasks_at(ledger_slot(&cpu->ledger));
	if (!from)
		return;
	to = tasks_at(index);
	if (!to)
		return;
	if (!switch_is_fast(event, &cpu->ledger, from, to, now)) {
		switch_slow(event, cpu, now);
		return;
	}
	clock = now - cpu->ledger.irq - cpu->ledger.softirq;
	slice_end(event, cpu, from, clock - cpu->ledger.slice_start, now);
	cpu->ledger.slice_start = clock;
	slice_begin(cpu, to, index, to->tag, now);
}

/*
 * When a task's wait for a CPU begins. Its slot's `wait_start` is that time, or 0 for no wait.
 *
 * A wait begins at sched_waking, which fires in the waker. sched_wakeup would leave out the IPI and
 * the way out of idle. But the waker holds only the task's pi_lock, so the task may still be on its
 * CPU, and nothing tells yet whether it will leave:
 *
 *	task				waker
 *	marks itself as asleep
 *					takes pi_lock; sched_waking: sets the stamp
 *	sched_switch			waits for it to leave, and queues it again
 *
 * If the waker is first to the run queue, the task just runs on, and keeps a stamp of no wait. So a
 * switch that finds a stamp on a task that goes to sleep asks whether the waker is still at work.
 */
#pragma once

#include "tasks/slots.h"

/* From Linux 6.12 a task that sleeps may stay on its queue for a while. */
static __always_inline bool task_is_queued(const struct task_struct *task)
{
	if (bpf_core_field_exists(task->se.sched_delayed) && task->se.sched_delayed)
		return false;
	/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): it cannot follow the macro */
	return BPF_CORE_READ_BITFIELD(task, on_rq);
}

/* A waker that hands the task to another CPU leaves it in that state, and lets go of the lock. */
static __always_inline bool task_is_being_woken(const struct task_struct *task)
{
	return task->pi_lock.raw_lock.val.counter || task->__state == TASK_WAKING;
}

/* The swap keeps the stamp of a waker that has come meanwhile. */
static __noinline __attribute__((unused)) void
wait_fix_early_wakeup(struct kw_task *slot, const struct task_struct *task, __u64 now)
{
	__u64 stamp = kw_once(slot->wait_start);

	if (task_is_being_woken(task))
		slot->wait_start = now;
	else
		__sync_val_compare_and_swap(&slot->wait_start, stamp, 0);
}

/* A task that sleeps gets no store, which could undo that of a waker. */
static __always_inline void wait_start_on_leaving(struct kw_task *slot,
						  const struct task_struct *task, bool runnable,
						  __u64 now)
{
	if (runnable)
		slot->wait_start = now;
	else if (kw_unlikely(slot->wait_start))
		wait_fix_early_wakeup(slot, task, now);
}

/*
 * Returns the task's slot if a wait begins, or NULL. A task that was preempted on its way to sleep
 * is waiting already. Any other stamp is left over from a lost event.
 */
static __always_inline struct kw_task *slot_to_wake(const struct task_struct *task, __u32 *index)
{
	struct kw_task *slot;

	*index = slot_probe(home_of(task, 0), 0, 0);
	slot = tasks_at(*index);
	if (!slot || slot->tag != tag_of(task)) {
		struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());

		if (!cpu)
			return NULL;
		*index = slot_find_or_open(cpu, task);
		slot = tasks_at(*index);
	}
	if (!slot || (kw_unlikely(slot->wait_start) && task_is_queued(task)))
		return NULL;
	return slot;
}

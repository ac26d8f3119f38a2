/*
 * Sets a slot's `wait_start`: the time at which the task began to wait for a CPU, or 0.
 *
 * A wait begins at sched_waking, which fires in the waker. sched_wakeup would leave out the IPI and
 * the exit from idle. But the waker holds only the task's pi_lock, so the task may still be on its
 * CPU, and may or may not leave it:
 *
 *	task				waker
 *	sets its state to sleeping
 *					takes pi_lock; sched_waking sets wait_start
 *	sched_switch			waits for the task to leave, and enqueues it
 *
 * If the waker gets to the run queue first, the task just runs on with a stale wait_start. So when
 * a task goes to sleep with wait_start set, the switch checks whether a wakeup is in progress.
 */
#pragma once

#include "tasks/slots.h"

/* From Linux 6.12 a sleeping task may stay on its run queue for a while (delayed dequeue). */
static __always_inline bool task_is_queued(const struct task_struct *task)
{
	if (bpf_core_field_exists(task->se.sched_delayed) && task->se.sched_delayed)
		return false;
	return kw_bitfield(task, on_rq);
}

/* A waker that hands the task to another CPU leaves it in TASK_WAKING, and releases pi_lock. */
static __always_inline bool task_is_being_woken(const struct task_struct *task)
{
	return task->pi_lock.raw_lock.val.counter || task->__state == TASK_WAKING;
}

/* The cmpxchg preserves a wait_start that a new waker has set meanwhile. */
static __noinline __attribute__((unused)) void
wait_fix_early_wakeup(struct kw_task *slot, const struct task_struct *task, __u64 now)
{
	__u64 start = kw_once(slot->wait_start);

	if (task_is_being_woken(task))
		slot->wait_start = now;
	else
		__sync_val_compare_and_swap(&slot->wait_start, start, 0);
}

/* Stores nothing for a task that sleeps, since that could overwrite a waker's store. */
static __always_inline void wait_start_on_leaving(struct kw_task *slot,
						  const struct task_struct *task, bool runnable,
						  __u64 now)
{
	if (runnable)
		slot->wait_start = now;
	else if (kw_unlikely(slot->wait_start))
		wait_fix_early_wakeup(slot, task, now);
}

/* The slot of a task that is being woken, which may be its first event. */
static __always_inline struct kw_task *slot_of_woken(const struct task_struct *task, __u32 *index)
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
	return slot;
}

/*
 * Whether a wakeup begins a wait. A task that was preempted on its way to sleep is already waiting.
 * Any other nonzero wait_start is left over from a lost event.
 */
static __always_inline bool wakeup_begins_wait(const struct kw_task *slot,
					       const struct task_struct *task)
{
	return !kw_unlikely(slot->wait_start) || !task_is_queued(task);
}

/*
 * Whose stacks are read while all tasks are measured, for `kwork why`: those of the targets, and of
 * the processes that wake them, up to KW_WAKER_STEPS steps away.
 *
 *	target <--wakes-- step 1 <--wakes-- step 2 <--wakes-- step 3
 *
 * A whole process is followed, since a server's thread may exit right after its one wakeup.
 */
#pragma once

#include "tasks/identity.h"

KW_ARRAY(target_threads, __u64, 0) /* a bit for each tid, which every new slot sets or clears */
KW_ARRAY(waker_steps, __u64, 0)	   /* the step of each pid, or 0; every fork clears the child's */

static __always_inline bool pid_bit_test(const __u64 *bits, __u32 pid)
{
	return bits && *bits >> pid % 64 & 1;
}

static __always_inline void pid_bit_set(__u64 *bits, __u32 pid, bool value)
{
	if (bits && pid_bit_test(bits, pid) != value)
		__sync_fetch_and_xor(bits, 1ULL << pid % 64);
}

static __always_inline bool thread_is_target(const struct task_struct *task)
{
	__u32 tid = task->pid;

	return pid_bit_test(target_threads_at(tid / 64), tid);
}

static __always_inline void thread_mark_target(const struct task_struct *task, bool value)
{
	__u32 tid = task->pid;

	pid_bit_set(target_threads_at(tid / 64), tid, value);
}

static __always_inline __u64 waker_step(const struct task_struct *task)
{
	__u32 pid = task->tgid;
	const __u64 *word = waker_steps_at(pid / KW_STEPS_PER_WORD);

	return word ? *word >> pid % KW_STEPS_PER_WORD * KW_STEP_BITS & KW_WAKER_STEPS : 0;
}

/* Atomic, because the word also holds the steps of other processes. */
static __always_inline void waker_set_step(const struct task_struct *task, __u64 step)
{
	__u32 pid = task->tgid, shift = pid % KW_STEPS_PER_WORD * KW_STEP_BITS;
	__u64 *word = waker_steps_at(pid / KW_STEPS_PER_WORD);

	if (!word)
		return;
	__sync_fetch_and_and(word, ~((__u64)KW_WAKER_STEPS << shift));
	__sync_fetch_and_or(word, step << shift);
}

static __noinline __attribute__((unused)) bool task_is_in_chain(const struct task_struct *task)
{
	return thread_is_target(task) || waker_step(task);
}

static __always_inline bool task_is_followed(const struct task_struct *task)
{
	return !config.targets.follows_wakers || task_is_in_chain(task);
}

/* For the current task, which is waking a task that is followed. */
static __always_inline void waker_follow(const struct task_struct *sleeper)
{
	const struct task_struct *waker = bpf_get_current_task_btf();
	__u64 step = thread_is_target(sleeper) ? 1 : waker_step(sleeper) + 1;
	__u64 before = waker_step(waker);

	if (step <= KW_WAKER_STEPS && !thread_is_target(waker) && (!before || step < before))
		waker_set_step(waker, step);
}

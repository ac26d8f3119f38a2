/*
 * The sleeps of a thread that waits for its runtime's global lock, such as Python's GIL. The waiter
 * sets a timeout of a few milliseconds, so a timer ends most of those sleeps, and not the holder.
 *
 *	a futex wait times out		Is the futex in a runtime's lock? The thread remembers that.
 *	it next sleeps on that futex	Its memory is still mapped, and says who holds the lock.
 *	that sleep times out		The holder counts as the waker.
 *
 * Other threads pay for one test in each switch and in each wakeup.
 */
#pragma once

#include "sleeps/causes.h"

#define KW_FUTEX_WAIT_BITSET 9

/* A condition variable has its futexes in one word. */
#define KW_FUTEX_WORD(address) ((address) & ~7ULL)

/* Global functions, in runtime_locks.bpf.c. */

/* Sets the sleeper's `runtime_lock` if the futex is in one. Returns whether it is. */
int runtime_lock_find(__u32 index, __u64 mm, __u64 futex, __u32 pid);

/* For the current task. Returns the slot of the thread that holds its lock, or KW_WAKER_LOST. */
__u32 runtime_lock_holder(__u32 build, __u64 futex);

/* The futex on which a task waits as glibc's conditions do, or else 0. */
static __always_inline __u64 condition_of(const struct task_struct *task)
{
	const struct pt_regs___arm64 *arm = (void *)bpf_task_pt_regs((void *)task);
	const struct pt_regs___x86 *x86 = (const void *)arm;
	struct kw_call call = call_of(task);

	if (!(traits_of(call.number) & CALL_FUTEX) ||
	    (call.arguments[1] & ~FUTEX_CLOCK_REALTIME) !=
		    (KW_FUTEX_WAIT_BITSET | FUTEX_PRIVATE_FLAG))
		return 0;
	return KW_FUTEX_WORD(is_arm64() ? arm->orig_x0 : x86->di);
}

static __noinline __attribute__((unused)) void holder_note(struct kw_sleeper *sleeper,
							   const struct task_struct *task)
{
	sleeper->holder =
		condition_of(task) == sleeper->runtime_lock && user_stack_is_readable(task)
			? runtime_lock_holder(sleeper->lock_build, sleeper->runtime_lock)
			: 0;
}

/* Returns the holder, or 0 if the sleep was for no such lock. */
static __noinline __attribute__((unused)) __u32 holder_at_timeout(__u32 index,
								  const struct task_struct *task)
{
	struct kw_sleeper *sleeper = sleepers_at(index);
	__u64 futex = condition_of(task);

	if (!sleeper || !futex || futex == sleeper->plain_futex || !user_stack_is_readable(task))
		return 0;
	if (sleeper->holder && futex == sleeper->runtime_lock)
		return sleeper->holder;
	return runtime_lock_find(index, address_of(task->mm), futex, visible_pid(task))
		       ? KW_WAKER_LOST
		       : 0;
}

static __always_inline void runtime_lock_note_sleep(struct kw_sleeper *sleeper,
						    const struct task_struct *task)
{
	if (config.sleeps.runtime_locks && kw_unlikely(sleeper->has_runtime_lock))
		holder_note(sleeper, task);
}

static __always_inline void cause_add_holder(struct kw_sleep_cause *cause, __u32 index,
					     const struct task_struct *task)
{
	__u32 holder;

	if (!config.sleeps.runtime_locks || !kw_unlikely(cause->waker & KW_WAKER_ROW) ||
	    !(traits_of(cause->call) & CALL_FUTEX))
		return;
	holder = holder_at_timeout(index, task);
	if (!holder)
		return;
	cause->waker = holder;
	cause->facts |= FACT_MUTEX;
}

/* A new thread or a forked child has the lock at the same address. */
static __always_inline void runtime_lock_inherit(struct kw_sleeper *sleeper)
{
	const struct kw_sleeper *parent = config.sleeps.runtime_locks ? current_sleeper() : NULL;

	if (!parent || !parent->has_runtime_lock)
		return;
	sleeper->runtime_lock = parent->runtime_lock;
	sleeper->lock_build = parent->lock_build;
	sleeper->has_runtime_lock = sleeper->wanted;
}

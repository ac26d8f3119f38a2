/* What the stacks of tasks that return and of tasks that stay off the CPU have in common. */
#pragma once

#include "shared/sleeps.h"
#include "stacks/table.h"
#include "tasks/slots.h"

/* Returns false if the task's context was not asked for. */
static __always_inline bool off_cpu_key_fill(struct kw_stack_key *key,
					     const struct task_struct *task, __u32 index,
					     __u32 cpu_id)
{
	const struct kw_task *slot = tasks_at(index);

	*key = (struct kw_stack_key){ .cpu = cpu_id };
	stack_key_fill(key, task);
	if (!config.sampling.contexts || !slot)
		return true;
	key->context = slot->in_work ? CLASS_WORKQUEUE : CLASS_TASK;
	key->context_row = slot->in_work ? slot->work.row : 0;
	return config.sampling.contexts >> key->context & 1;
}

/* Tells the loader which of a task's sleeps a stack is of. All tasks are one waker here. */
static __always_inline void off_cpu_key_add_cause(struct kw_stack_key *key,
						  struct kw_sleep_cause cause)
{
	if (!config.sleeps.sums || key->context == CLASS_WORKQUEUE)
		return;
	key->sleep.call = cause.call;
	key->sleep.facts = cause.facts;
	key->waker = cause.waker < KW_WAKER_ROW ? config.cpus : cause.waker;
}

/* If the user stack is wanted but may not be read, stores a terminator that says so. */
static __always_inline bool off_cpu_user_stack_is_wanted(struct kw_scratch *scratch,
							 const struct task_struct *task,
							 __u64 kernel_frames)
{
	kw_opaque(kernel_frames);
	if (kernel_frames > KW_STACK_DEPTH || (config.sampling.depth == 1 && kernel_frames) ||
	    task->flags & PF_KTHREAD)
		return false;
	if (user_stack_is_readable(task))
		return true;
	scratch->frames[kernel_frames] = KW_END_NO_STACK;
	scratch->key.user_frames = 1;
	return false;
}

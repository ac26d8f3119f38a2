/* The parts of a sample that do not depend on what caused it. */
#pragma once

#include "stacks/table.h"
#include "tasks/slots.h"

static __always_inline __u8 context_find(struct kw_stack_key *key, const struct kw_cpu *cpu,
					 __u64 cookie, const struct task_struct *task)
{
	const struct kw_task *slot;
	__u64 depth;

	depth = cpu->ledger.irq_depth - (cookie & KW_COOKIE_OWN_IRQ ? 2 : 1);
	kw_opaque(depth);
	if (depth < KW_IRQ_DEPTH && !(cookie & KW_COOKIE_CLOCK)) {
		key->context_row = cpu->ledger.irq_frames[depth].row;
		return CLASS_IRQ;
	}
	if (cpu->ledger.softirq < 0) {
		key->context_row = softirq_level_row(cpu, key->cpu);
		return cpu->bh_work.start ? CLASS_WORKQUEUE : CLASS_SOFTIRQ;
	}
	slot = tasks_at(ledger_slot(&cpu->ledger));
	if (slot && slot->in_work && slot->tag == tag_of(task)) {
		key->context_row = slot->work.row;
		return CLASS_WORKQUEUE;
	}
	return task->pid ? CLASS_TASK : CLASS_NONE;
}

/* Begins the key. Returns false if the sample's context is not wanted. */
static __always_inline bool sample_key_begin(struct kw_stack_key *key, const struct kw_cpu *cpu,
					     __u32 cpu_id, __u64 cookie,
					     const struct task_struct *task)
{
	*key = (struct kw_stack_key){ .cpu = cpu_id, .event = cookie % KW_PERF_EVENTS };
	if (!config.sampling.contexts)
		return true;
	key->context = context_find(key, cpu, cookie, task);
	return config.sampling.contexts >> key->context & 1;
}

/* Takes the number of kernel frames in the scratch space, and adds the user frames after them. */
static __always_inline void sample_frames_end(void *ctx, struct kw_scratch *scratch, __u64 count,
					      const struct task_struct *task, __u8 skip)
{
	struct kw_capture capture = { &scratch->unwinder, scratch->frames,
				      .limit = 2 * KW_STACK_DEPTH };

	kw_opaque(count);
	if (count > KW_STACK_DEPTH)
		return;
	scratch->key.kernel_frames = count;
	if ((config.sampling.depth == 1 && count) || task->flags & PF_KTHREAD)
		return;
	if (!user_stack_is_readable(task)) {
		scratch->frames[count] = KW_END_NO_STACK;
		scratch->key.user_frames = count != 0;
		return;
	}
	capture.first = count;
	count = config.sampling.depth == 1 ? capture_runtime_leaf(capture, scratch->key.id.pid) : 0;
	scratch->key.user_frames = count
					   ?: capture_user(ctx, capture, config.sampling.depth,
							   scratch->key.id.pid, true, skip);
}

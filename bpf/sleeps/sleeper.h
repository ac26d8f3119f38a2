/* Opens and closes a task's struct kw_sleeper, along with its slot. */
#pragma once

#include "shared/sleeps.h"
#include "tasks/targets.h"

#define KW_RELAY_COMM "backlog_napi/"

KW_TABLE(sleepers, struct kw_sleeper)

/* In edges.bpf.c. The latest edge of a window, and whether it is the end of the last. */
extern __u64 sleeps_edge;
extern bool sleeps_edge_is_last;

static __always_inline struct kw_sleeper *sleeper_of(__u32 index)
{
	return config.sleeps.timed ? sleepers_at(index) : NULL;
}

static __always_inline void sleeper_follow(struct kw_sleeper *sleeper,
					   const struct task_struct *task, bool is_target)
{
	thread_mark_target(task, is_target);
	sleeper->unfollowed = !task_is_followed(task);
}

static __always_inline void sleeper_choose(struct kw_sleeper *sleeper,
					   const struct task_struct *task)
{
	sleeper->wanted = task_is_measured(task);
	if (config.targets.follows_wakers)
		sleeper_follow(sleeper, task, task_passes_filter(task, true));
}

/* For a slot that has just been filled. */
static __always_inline void sleeper_open(__u32 index, const struct kw_task *slot,
					 const struct task_struct *task)
{
	struct kw_sleeper *sleeper = sleeper_of(index);

	if (!sleeper)
		return;
	sleeper->born = bpf_ktime_get_ns();
	sleeper_choose(sleeper, task);
	sleeper->relays = config.softirqs_sleep && slot->kernel_thread &&
			  !bpf_strncmp(slot->comm, sizeof(KW_RELAY_COMM) - 1, KW_RELAY_COMM);
}

/* Charges the running task with the IRQs and softirqs since the last call on its CPU. */
static __always_inline void sleeper_charge_interrupts(struct kw_sleeper *sleeper,
						      struct kw_cpu *cpu, __u64 interrupted)
{
	__u64 before = cpu->interrupted;

	cpu->interrupted = interrupted;
	kw_barrier();
	if (!config.cpu_filter || !cpu->unwatched)
		sleeper->interrupted += interrupted - before;
}

/* For a task that is on its CPU, or arriving there, and gets a new slot. */
static __noinline __attribute__((unused)) void
sleeper_hand_over(struct kw_cpu *cpu, __u32 old_index, __u32 index, const struct kw_instant *now)
{
	struct kw_sleeper *old = sleeper_of(old_index), *sleeper = sleeper_of(index);

	if (!old || !sleeper)
		return;
	sleeper_charge_interrupts(old, cpu,
				  now->wall - ledger_task_clock(&cpu->ledger, now->irq_free));
	sleeper->phase = old->phase;
	sleeper->weight = old->weight;
	sleeper->waker_stack = old->waker_stack;
	sleeper->cause = old->cause;
	sleeper->charged_until = old->charged_until;
	sleeper->run_start = phase_state(old->phase) == STATE_RUNNING ? now->wall : 0;
	old->died = sleeper->born = sleeper->run_start ?: phase_start(old->phase);
	old->phase = 0;
}

/* The command's slot opens half way through its exec, before on_exec() has made it a target. */
static __always_inline void sleeper_exec(__u32 index, const struct task_struct *task)
{
	struct kw_sleeper *sleeper = sleeper_of(index);

	if (!sleeper || !sleeper->born || !is_command(task))
		return;
	sleeper->wanted = true;
	if (config.targets.follows_wakers)
		sleeper_follow(sleeper, task, true);
}

static __always_inline void sleeper_rename(__u32 index, const struct task_struct *task)
{
	struct kw_sleeper *sleeper = sleeper_of(index);

	if (sleeper && config.targets.nr_names)
		sleeper_choose(sleeper, task);
}

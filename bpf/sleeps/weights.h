/*
 * Chooses the sleeps and waits whose stacks are walked, and gives each a weight.
 *
 * One that lasts for the threshold or longer is always chosen, and weighs its own length. A task's
 * shorter ones are laid end to end, and that line is cut into strata as long as the threshold. Each
 * stratum has one random point, and the sleep on which it falls weighs the whole stratum:
 *
 *	sleeps		|--|-|----|-|--|---|-|--|-----|-|
 *	strata		|    *     |  *       |        *|
 *
 * So every sleep's expected weight is its length, whatever the threshold and the task's rhythm.
 *
 * Walks spend their CPU's budget, and the threshold grows by the time that it takes to repay the
 * debt. Faster growth would overshoot, since each task has already chosen its next point. A
 * stratum could then outlast the run, and give its task either no weight or far too much.
 *
 * At a window's edge, the loader charges the sleeps that are open to the stacks that the iterator
 * found. Both sides advance `charged_until` atomically, so each nanosecond is charged once.
 */
#pragma once

#include "sleeps/sleeper.h"

#define KW_MIN_THRESHOLD_NS (1ULL << 20)
#define KW_MAX_THRESHOLD_NS (1ULL << 36)
#define KW_FREE_DEBT_NS (1ULL << 25) /* this much debt does not raise the threshold */

/* A longer walk was interrupted, or the hypervisor had the CPU. */
#define KW_MAX_WALK_NS 500000

/* A global function, in returns.bpf.c. `cpu_id` is where the walk will probably happen. */
__u64 stratum_advance(struct kw_stratum *stratum, __u64 ns, __u32 cpu_id, __u64 now);

static __always_inline bool stacks_wanted(enum task_state state)
{
	return config.sleeps.stack_states & STATE_BIT(state);
}

/* Returns the weight of a sleep or a wait that ends now, or 0 if it is not chosen. */
static __always_inline __u64 span_weigh(struct kw_sleeper *sleeper, enum task_state state,
					__u64 since, __u64 now, const struct task_struct *task)
{
	struct kw_stratum *stratum = &sleeper->strata[state == STATE_ASLEEP];
	__u64 ns;

	if (kw_unlikely(since < kw_once(sleeps_edge)))
		since = kw_min(
			kw_max(since, __sync_lock_test_and_set(&sleeper->charged_until, now)), now);
	ns = (kw_unlikely(sleeps_edge_is_last) ? kw_max(since, kw_min(now, sleeps_edge)) : now) -
	     since;
	if (kw_unlikely(ns >= KW_MIN_THRESHOLD_NS || (__s64)ns >= stratum->until))
		return stratum_advance(stratum, ns, task->thread_info.cpu, now);
	stratum->until -= (__s64)ns;
	return 0;
}

static __always_inline void walk_pay(struct kw_cpu *cpu, __u64 began)
{
	__u64 now = bpf_ktime_get_ns();

	cpu->walks_paid_until = kw_max(cpu->walks_paid_until, now) +
				kw_min(now - began, KW_MAX_WALK_NS) * config.sleeps.walk_price;
}

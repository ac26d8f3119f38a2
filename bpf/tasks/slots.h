/* Finds, claims and retires the slots in which tasks' totals are kept. */
#pragma once

#include "blame/owners.h"
#include "sleeps/sleeper.h"
#include "tasks/cmdlines.h"
#include "tasks/steal.h"

#define KW_SLOT_PROBES 16

#define KW_MIN_SLICE_NS 1000

#define KW_TAG_PID_SHIFT 40
#define KW_EXEC_STRIDE 0x9e3779

/* Global functions, in slots.bpf.c. They return a slot's index, or 0 on failure. */
__u32 slot_search(__u32 home, __u64 start, __u64 tag);
__u32 slot_claim(__u32 home, __u64 start, __u64 tag);

static __always_inline __u64 tag_for(__u64 task, __u32 pid)
{
	return task ^ (__u64)pid << KW_TAG_PID_SHIFT;
}

static __always_inline __u64 tag_of(const struct task_struct *task)
{
	return tag_for(address_of(task), task->pid);
}

/* A thread that execs swaps pids with its leader, so one task can have two tags. */
static __always_inline bool tags_share_task(__u64 a, __u64 b)
{
	return !((a ^ b) << (64 - KW_TAG_PID_SHIFT));
}

/*
 * The first slot to probe. Neighbouring pids get neighbouring slots. An exec changes the home,
 * since the old program keeps its slot until the reader frees it.
 */
static __always_inline __u32 home_for(__u32 pid, __u32 execs)
{
	return pid + execs * KW_EXEC_STRIDE;
}

static __always_inline __u32 home_of(const struct task_struct *task, __u32 execs_to_come)
{
	return home_for(task->pid, (__u32)task->self_exec_id + execs_to_come);
}

/* The start time keeps successive users of one pid from colliding at every probe. */
static __always_inline __u32 slot_probe(__u32 home, __u64 start, __u32 probe)
{
	return config.fixed_slots +
	       ((probe ? probe_of(home + start, probe) : home) & config.slot_mask);
}

/* False for the idle and overflow slots. */
static __always_inline bool slot_is_per_task(__u32 index)
{
	return index >= config.fixed_slots;
}

static __always_inline void slot_publish(struct kw_task *slot, __u64 tag)
{
	__sync_lock_test_and_set(&slot->tag, tag);
}

/* Returns a filled slot that has `tag`, or the overflow slot of the CPU. */
static __noinline __u32 slot_open(struct kw_cpu *cpu, const struct task_struct *task, __u32 home,
				  __u64 tag)
{
	__u32 index = slot_claim(home, task->start_time, tag);
	struct kw_task *slot = tasks_at(index);

	if (!index || !slot) {
		ledger_lose(&cpu->ledger, KW_LOSS_TASK_TABLE);
		return config.cpus + bpf_get_smp_processor_id();
	}
	identity_fill(slot, task);
	title_open(slot, task);
	victim_open(index, slot, task);
	sleeper_open(index, slot, task);
	return index;
}

static __always_inline void slot_retire(struct kw_cpu *cpu, struct kw_task *slot)
{
	slot_publish(slot, KW_TAG_DEAD);
	__sync_fetch_and_add(&cpu->retired, 1);
}

/* A task can be preempted after slot_exec() has moved it, and before the kernel counts the exec. */
static __always_inline __u32 slot_find(const struct task_struct *task)
{
	__u32 index = slot_search(home_of(task, 0), task->start_time, tag_of(task));

	if (index || !kw_bitfield(task, in_execve))
		return index;
	return slot_search(home_of(task, 1), task->start_time, tag_of(task));
}

static __noinline __u32 slot_find_or_open(struct kw_cpu *cpu, const struct task_struct *task)
{
	__u32 index = task->pid ? slot_find(task) : 0;

	if (index)
		return index;
	if (!task->pid)
		return bpf_get_smp_processor_id();
	return slot_open(cpu, task, home_of(task, 0), tag_of(task));
}

static __always_inline void slot_charge(const struct kw_cpu *cpu, struct kw_task *slot, __u64 ns)
{
	if (config.cpu_filter && cpu->unwatched) {
		slot->elsewhere += ns;
		kw_barrier(); /* or clang merges the two stores, at three more instructions */
	} else {
		slot->runtime += ns;
	}
}

/* A running work item is timed against its worker's slot, so the slot cannot change meanwhile. */
static __always_inline bool slot_has_moved(const struct kw_task *slot, __u32 index,
					   const struct task_struct *task)
{
	return moves_are_followed() && slot->membership != membership_of(task) &&
	       slot_is_per_task(index) && !slot->in_work;
}

static __always_inline bool running_task_has_moved(const struct kw_cpu *cpu,
						   const struct task_struct *task)
{
	const struct kw_ledger *ledger = &cpu->ledger;
	const struct kw_task *slot = tasks_at(ledger_slot(ledger));

	return slot && ledger->task == tag_of(task) && slot->tag == ledger->task &&
	       slot_has_moved(slot, ledger_slot(ledger), task);
}

/* For a task whose membership has changed. Returns the slot to use from now on. */
static __noinline __u32 slot_follow_move(struct kw_cpu *cpu, __u32 index,
					 const struct task_struct *task)
{
	struct kw_task *old = tasks_at(index);
	__u32 old_index = index;
	struct kw_task *slot;

	if (!old)
		return index;
	if ((!config.cgroups || old->cgroup == cgroup_id_of(task)) &&
	    (!config.users || old->uid == uid_of(task))) {
		old->membership = membership_of(task);
		return index;
	}
	index = slot_open(cpu, task, home_of(task, 0), KW_TAG_BUSY);
	slot = tasks_at(index);
	if (slot && slot_is_per_task(index)) {
		slot->wait_start = old->wait_start;
		if (slot->wait_start)
			victim_hand_over(old_index, index, slot->wait_start);
		slot_publish(slot, tag_of(task));
	}
	if (config.sleeps.timed) {
		struct kw_instant now = instant_take(&cpu->ledger);

		sleeper_hand_over(cpu, old_index, index, &now);
	}
	slot_retire(cpu, old);
	return index;
}

/*
 * How long the running task has been on its CPU. The scheduler notes the arrival of a task of any
 * class, but not of the idle task. On a kernel built without that, this is the task's mean slice.
 */
static __always_inline __u64 time_since_arrival(const struct task_struct *task)
{
	if (bpf_core_field_exists(task->sched_info.last_arrival) &&
	    bpf_core_field_exists(task->se.cfs_rq))
		return task->se.cfs_rq->rq->clock - task->sched_info.last_arrival;
	return task->se.sum_exec_runtime / (task->nvcsw + task->nivcsw + 1);
}

/*
 * Estimates how much of a slice was not the task's, when the switch to the task was lost. For the
 * idle task, assume that the task before it ran for its mean slice.
 */
static __always_inline __u64 misplaced_ns(const struct task_struct *task,
					  const struct kw_task *before, __u64 slice_ns)
{
	__u64 ns = task->pid ? slice_ns - kw_min(slice_ns, time_since_arrival(task))
			     : kw_min(slice_ns, before->runtime / kw_max(before->slices, 1));

	return kw_max(ns, KW_MIN_SLICE_NS);
}

/*
 * Makes the ledger point to the task that is really running. This is needed before a CPU's first
 * switch, after a lost switch event, and when the running task gets a new pid, cgroup or user.
 */
static __noinline void slot_sync(struct kw_cpu *cpu, const struct task_struct *task, __u64 clock)
{
	struct kw_ledger *ledger = &cpu->ledger;
	__u32 previous_index = ledger_slot(ledger);
	struct kw_task *previous = tasks_at(previous_index);
	bool lost = ledger->task && !tags_share_task(ledger->task, tag_of(task));
	__u32 index = ledger->task == tag_of(task) ? previous_index : slot_find_or_open(cpu, task);
	struct kw_task *slot = tasks_at(index);
	__u64 ns;

	if (!slot || !previous)
		return;
	ns = ledger_slice_end(ledger, clock);
	slot_charge(cpu, lost ? slot : previous, ns);
	steal_charge(cpu, lost ? index : previous_index, task, ns);
	if (lost) {
		cpu->lost_ns[KW_LOSS_SWITCH] += misplaced_ns(task, previous, ns);
		ledger_lose(ledger, KW_LOSS_SWITCH);
	} else if (index != previous_index && slot_is_per_task(previous_index)) {
		slot_retire(cpu, previous);
	}
	slot->wait_start = 0;
	if (slot_has_moved(slot, index, task)) {
		index = slot_follow_move(cpu, index, task);
		slot = tasks_at(index);
	}
	if (slot)
		ledger_slice_begin(ledger, tag_of(task), index, slot->runtime);
}

/* slot_sync() for a hook that runs with interrupts on. Reads the clock only if it must sync. */
static __always_inline void slot_sync_current(struct kw_cpu *cpu)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	struct kw_ledger *ledger = &cpu->ledger;

	if (kw_unlikely(!tags_share_task(kw_once(ledger->task), tag_of(task))))
		slot_sync(cpu, task, ledger_task_clock(ledger, instant_take(ledger).irq_free));
}

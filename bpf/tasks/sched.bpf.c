/*
 * The programs on the scheduler's tracepoints. Optional parts are behind tests of `config`, which
 * the loader removes. The common path is inline, since a return is mispredicted on CPUs that need
 * return thunks.
 */
#include "sleeps/phases.h"
#include "sleeps/waker_stack.h"

#define KW_HIST_PROBES (KW_NEAR_PROBES + 16)

__u32 output_pids[KW_OUTPUT_PIDS];
__u64 self_induced_woke_at;

__noinline __u32 hist_claim(__u32 slot_index)
{
	for (__u32 probe = 0; probe < KW_HIST_PROBES; probe++) {
		__u32 index = probe_near_first(slot_index, probe, config.hist_mask);
		struct kw_task_hist *hist = hists_at(index);

		if (hist && !hist->taken && !__sync_val_compare_and_swap(&hist->taken, 0, 1))
			return index + 1;
	}
	return 0;
}

/* One of these three is loaded. In one program, each would pay for the spills of the largest. */
SEC("tp_btf/sched_switch")
int on_switch(const struct switch_event *event)
{
	__u64 now = bpf_ktime_get_ns();
	__u32 cpu_id = bpf_get_smp_processor_id();
	struct kw_cpu *cpu = cpus_at(cpu_id);

	if (cpu)
		switch_account(event, cpu, cpu_id, now);
	return 0;
}

SEC("tp_btf/sched_switch")
int on_switch_blame(const struct switch_event *event)
{
	__u64 now = bpf_ktime_get_ns();
	__u32 cpu_id = bpf_get_smp_processor_id();
	struct kw_cpu *cpu = cpus_at(cpu_id);

	if (!cpu)
		return 0;
	switch_repair(cpu, event->prev, now);
	switch_with_blame(event, cpu, cpu_id, now);
	return 0;
}

SEC("tp_btf/sched_switch")
int on_switch_sleep(const struct switch_event *event)
{
	__u64 now = bpf_ktime_get_ns();
	__u32 cpu_id = bpf_get_smp_processor_id();
	struct kw_cpu *cpu = cpus_at(cpu_id);

	if (!cpu)
		return 0;
	switch_repair(cpu, event->prev, now);
	switch_with_sleeps(event, cpu, cpu_id, now);
	return 0;
}

static __always_inline void task_woken(const struct task_struct *task, bool is_new)
{
	__u32 index;
	struct kw_task *slot = slot_of_woken(task, &index);

	if (!slot || !wakeup_begins_wait(slot, task))
		return;
	if (config.blame.pairs)
		victim_woken(task, slot, index, 0, is_new);
	else
		slot->wait_start = bpf_ktime_get_ns();
}

/* Returns the task's slot, or 0 if it has none of its own. The sleep and the wait share `now`. */
static __always_inline __u32 wait_begins_after_sleep(const struct task_struct *task, __u64 *now,
						     bool is_new)
{
	__u32 index;
	struct kw_task *slot = slot_of_woken(task, &index);

	*now = bpf_ktime_get_ns();
	if (slot && config.task_latency && wakeup_begins_wait(slot, task)) {
		if (config.blame.pairs)
			victim_woken(task, slot, index, *now, is_new);
		else
			slot->wait_start = *now;
	}
	return slot_is_per_task(index) ? index : 0;
}

/* Returns what sleeper_woken() does. */
static __always_inline __u32 waking_with_sleeps(const struct task_struct *task)
{
	__u64 now;
	__u32 index = wait_begins_after_sleep(task, &now, false);
	__u32 waker = index ? sleeper_woken(task, index, now) : KW_WAKER_NONE;

	if (config.events.self_induced)
		self_induced_note_wakeup(index);
	return waker;
}

/* This frame and those of a walk together would exceed the size of the BPF stack. */
static __noinline __u32 waking_before_walk(const struct task_struct *task)
{
	return waking_with_sleeps(task);
}

SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, const struct task_struct *task)
{
	if (config.task_latency)
		task_woken(task, false);
	if (config.events.self_induced)
		self_induced_note_wakeup(slot_find(task));
	return 0;
}

SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking_sleep, const struct task_struct *task)
{
	__u32 waker = config.sleeps.wakers ? waking_before_walk(task) : waking_with_sleeps(task);

	if (config.sleeps.wakers && waker != KW_WAKER_NONE)
		waker_stack_add(ctx, waker_note(task, waker), waker);
	return 0;
}

SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(on_wakeup_new, const struct task_struct *task)
{
	__u32 index;
	__u64 now;

	if (!config.sleeps.timed) {
		task_woken(task, true);
		return 0;
	}
	index = wait_begins_after_sleep(task, &now, true);
	if (index)
		sleeper_created(index, now);
	return 0;
}

SEC("tp_btf/sched_migrate_task")
int BPF_PROG(on_migrate, const struct task_struct *task, int to)
{
	victim_migrates(task, to);
	return 0;
}

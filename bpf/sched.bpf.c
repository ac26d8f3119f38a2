/* Context switches and wakeups: the task level of the ledger, and how long tasks wait. */
#include "rows.h"
#include "slots.h"

#define KW_HIST_PROBES 16

/* Returns 1 + the index of a histogram that is now the caller's, or 0. */
__noinline __u32 hist_claim(__u32 slot_index)
{
	for (__u32 probe = 0; probe < KW_HIST_PROBES; probe++) {
		__u32 index = probe_of(slot_index, probe) & config.hist_mask;
		struct kw_task_hist *hist = task_hists_at(index);

		if (hist && !hist->taken && !__sync_val_compare_and_swap(&hist->taken, 0, 1))
			return index + 1;
	}
	return 0;
}

static __always_inline void wait_bin(struct kw_cpu *cpu, struct kw_task *slot, __u32 index,
				     __u64 bucket)
{
	struct kw_task_hist *hist;

	if (kw_unlikely(!slot->hist)) {
		__u64 count = slot->waits.count;

		kw_opaque(count);
		if (count < KW_FIRST_WAITS) {
			slot->first_waits[count] = bucket;
			return;
		}
		slot->hist = hist_claim(index);
	}
	hist = task_hists_at(slot->hist - 1);
	if (hist) {
		hist->buckets[bucket]++;
	} else {
		slot->unbinned++;
		ledger_lose(&cpu->ledger, KW_LOSS_TASK_HIST);
	}
}

static __always_inline void wait_finish(struct kw_cpu *cpu, __u32 cpu_id, struct kw_task *slot,
					__u32 index, __u64 now)
{
	__u64 start = wait_end(&slot->wait_stamp);
	struct kw_series *series;
	__u64 ns;

	if (!start || (config.cpu_filter && cpu->unwatched))
		return;
	ns = ledger_duration(&cpu->ledger, (__s64)(now - start));
	if (!config.waits_by_cpu) {
		wait_bin(cpu, slot, index, bucket_of(ns));
		tally_add(&slot->waits, start, ns, false);
		return;
	}
	series = latencies_at(row_fixed(cpu_id, KW_ROW_TASKS));
	if (series)
		series_add_wait(series, start, ns, false);
}

static __always_inline void softirq_leave(struct kw_ledger *ledger, struct kw_instant now)
{
	__u32 index = ledger_slot(ledger);
	struct kw_softirq_frame *parked;

	if (config.softirqs_sleep && ledger->softirq < 0 && slot_is_own(index)) {
		parked = parked_softirqs_at(index);
		if (parked)
			ledger_softirq_pause(ledger, now, parked);
	}
	ledger_softirq_settle(ledger);
}

static __always_inline void softirq_arrive(struct kw_ledger *ledger, struct kw_instant now,
					   __u32 index)
{
	struct kw_softirq_frame *parked = config.softirqs_sleep ? parked_softirqs_at(index) : NULL;

	if (parked && parked->start)
		ledger_softirq_resume(ledger, now, parked);
}

static __always_inline void task_leave(struct kw_cpu *cpu, const struct task_struct *task,
				       bool preempted, struct kw_instant now)
{
	struct kw_ledger *ledger = &cpu->ledger;
	unsigned int state = task->__state;
	struct kw_task *slot;
	__u32 index;

	if (kw_unlikely(ledger->task != tag_of(task)))
		slot_sync(cpu, task, ledger_task_clock(ledger, now.calm));
	if (config.runtime)
		softirq_leave(ledger, now);
	index = ledger_slot(ledger);
	slot = tasks_at(index);
	if (!slot)
		return;
	slot_charge(cpu, slot, ledger_slice_end(ledger, now.calm - ledger->softirq));
	/* A task can be preempted on its way to sleep, and is still runnable then. */
	if (config.task_latency)
		slot->wait_stamp =
			wait_stamp_on_leaving(preempted || state == TASK_RUNNING, now.wall);
	if (kw_unlikely(slot->in_work))
		work_frame_sleep(&slot->work, now.wall);
	if (kw_unlikely(state == TASK_DEAD) && slot_is_own(index))
		slot_retire(cpu, slot);
}

static __always_inline void task_arrive(struct kw_cpu *cpu, __u32 cpu_id,
					const struct task_struct *task, struct kw_instant now)
{
	__u32 index = cpu_id;
	struct kw_task *slot = task->pid ? slot_at_first_probe(task, &index) : tasks_at(index);

	if (kw_unlikely(!slot)) {
		index = slot_find_or_open(cpu, task);
		slot = tasks_at(index);
	}
	if (slot && kw_unlikely(slot_has_moved(slot, index, task))) {
		__u32 old = index;

		softirq_arrive(&cpu->ledger, now, old);
		index = slot_follow_move(cpu, old, task);
		slot = tasks_at(index);
	}
	if (!slot)
		return;
	ledger_slice_begin(&cpu->ledger, tag_of(task), index, slot->runtime);
	if (!config.cpu_filter || !cpu->unwatched)
		slot->slices++;
	if (kw_unlikely(slot->in_work))
		work_frame_wake(&slot->work, now.wall);
	softirq_arrive(&cpu->ledger, now, index);
	if (config.task_latency && slot_is_own(index))
		wait_finish(cpu, cpu_id, slot, index, now.wall);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, const struct task_struct *prev,
	     const struct task_struct *next)
{
	__u32 cpu_id = bpf_get_smp_processor_id();
	struct kw_cpu *cpu = cpus_at(cpu_id);
	struct kw_instant now;

	if (!cpu)
		return 0;
	ledger_irq_settle(&cpu->ledger);
	now.wall = bpf_ktime_get_ns();
	now.calm = now.wall - cpu->ledger.irq;
	task_leave(cpu, prev, preempt, now);
	task_arrive(cpu, cpu_id, next, now);
	return 0;
}

/* The run-queue lock is held, so no switch can claim a slot for the same task meanwhile. */
static __always_inline void task_woken(const struct task_struct *task)
{
	__u32 index;
	struct kw_task *slot = slot_at_first_probe(task, &index);

	if (kw_unlikely(!slot)) {
		struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());

		slot = cpu ? tasks_at(slot_find_or_open(cpu, task)) : NULL;
	}
	if (slot && wait_begins_at_wakeup(slot->wait_stamp))
		slot->wait_stamp = bpf_ktime_get_ns();
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(on_wakeup, const struct task_struct *task)
{
	task_woken(task);
	return 0;
}

SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(on_wakeup_new, const struct task_struct *task)
{
	task_woken(task);
	return 0;
}

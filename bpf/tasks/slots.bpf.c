/* The slow path to a task's slot, and the events other than switches that change a slot. */
#include "tasks/slots.h"

__noinline __u32 slot_search(__u32 home, __u64 start, __u64 tag)
{
	for (__u32 probe = 0; probe < KW_SLOT_PROBES; probe++) {
		__u32 index = slot_probe(home, start, probe);
		const struct kw_task *slot = tasks_at(index);

		if (slot && slot->tag == tag)
			return index;
	}
	return 0;
}

/*
 * A waker, an iterator and a switch can all find at once that a task has no slot. They all claim
 * with the task's tag, and so get the same slot. To replace a slot, claim with KW_TAG_BUSY.
 */
__noinline __u32 slot_claim(__u32 home, __u64 start, __u64 tag)
{
	for (__u32 probe = 0; probe < KW_SLOT_PROBES; probe++) {
		__u32 index = slot_probe(home, start, probe);
		struct kw_task *slot = tasks_at(index);
		__u64 found = slot ? slot->tag : KW_TAG_DEAD;

		if (found == KW_TAG_FREE)
			found = __sync_val_compare_and_swap(&slot->tag, KW_TAG_FREE, tag);
		if (found == KW_TAG_FREE || (found == tag && tag != KW_TAG_BUSY))
			return index;
	}
	return 0;
}

static __always_inline void slot_rename(struct kw_task *slot, const struct task_struct *task,
					const char *comm)
{
	char name[KW_COMM_LEN] __attribute__((aligned(8))) = {}; /* zero-padded, for hashing */

	string_copy(name, sizeof(name), address_of(comm));
	__builtin_memcpy(slot->comm, name, sizeof(name));
	if (task->pid == task->tgid)
		__builtin_memcpy(slot->process, slot->comm, sizeof(slot->process));
}

/*
 * An exec starts a new slot, so that each program keeps its own time. The kernel increments
 * self_exec_id just after this event. From Linux 7.0 the hook can be preempted at any point: the
 * switch then ends the slice first, and the cmpxchg here fails.
 */
static __always_inline void slot_exec(struct kw_cpu *cpu, const struct task_struct *task,
				      const char *comm)
{
	struct kw_ledger *ledger = &cpu->ledger;
	__u32 old_index = ledger_slot(ledger);
	struct kw_task *old = tasks_at(old_index);
	__u32 index = slot_open(cpu, task, home_of(task, 1), KW_TAG_BUSY);
	struct kw_task *slot = tasks_at(index);
	struct kw_instant now;
	__u64 start, clock;

	if (!old || !slot)
		return;
	if (slot_is_per_task(index)) {
		slot_rename(slot, task, comm);
		slot->id.exec_id++;
		victim_open(index, slot, task);
		slot->slices = !config.cpu_filter || !cpu->unwatched;
		slot_publish(slot, tag_of(task));
	}
	if (slot_is_per_task(old_index))
		slot_publish(old, KW_TAG_BUSY);
	start = kw_once(ledger->slice_start);
	now = instant_take(ledger);
	owner_changes(cpu, now.wall, true);
	clock = ledger_task_clock(ledger, now.irq_free);
	if (clock > start &&
	    __sync_val_compare_and_swap(&ledger->slice_start, start, clock) == start) {
		slot_charge(cpu, old, clock - start);
		steal_charge(cpu, old_index, task, clock - start);
	}
	ledger_slice_begin(ledger, tag_of(task), index, slot->runtime);
	if (config.sleeps.timed)
		sleeper_hand_over(cpu, old_index, index, &now);
	if (slot_is_per_task(old_index))
		slot_retire(cpu, old);
}

SEC("tp_btf/task_rename")
int BPF_PROG(on_rename, const struct task_struct *task, const char *comm)
{
	struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());
	struct kw_task *slot;
	__u32 index;

	if (!cpu)
		return 0;
	if (task == bpf_get_current_task_btf() && kw_bitfield(task, in_execve)) {
		slot_sync_current(cpu);
		slot_exec(cpu, task, comm);
		victim_exec(ledger_slot(&cpu->ledger), task);
		sleeper_exec(ledger_slot(&cpu->ledger), task);
		return 0;
	}
	index = slot_find(task);
	slot = tasks_at(index);
	if (index && slot) {
		slot_rename(slot, task, comm);
		victim_rename(index, slot, task);
		sleeper_rename(index, task);
	}
	return 0;
}

/* Never attached. The loader runs this on a CPU by IPI, to sync that CPU's ledger. */
SEC("raw_tp")
int sync_cpu(void *ctx)
{
	struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());
	struct kw_ledger *ledger;

	if (!cpu)
		return 0;
	slot_sync_current(cpu);
	ledger = &cpu->ledger;
	if (config.steal)
		steal_charge(cpu, ledger_slot(ledger), bpf_get_current_task_btf(),
			     ledger_task_clock(ledger, instant_take(ledger).irq_free) -
				     ledger->slice_start);
	return 0;
}

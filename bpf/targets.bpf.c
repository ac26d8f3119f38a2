/* Follows the descendants of the loader's command, from its exec on. */
#include "holders.h"

static __always_inline void descendant_mark(const struct task_struct *task, bool descends)
{
	__u32 pid = task->tgid;
	__u64 *bits = descendants_at(pid / 64);

	if (bits && is_descendant(task) != descends)
		__sync_fetch_and_xor(bits, 1ULL << pid % 64);
}

/* The child has not run yet. */
SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, const struct task_struct *parent, const struct task_struct *child)
{
	descendant_mark(child, is_descendant(parent));
	return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, const struct task_struct *task)
{
	const struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());
	struct kw_victim *victim;

	if (!cpu || visible_pid(task->real_parent) != config.targets.loader)
		return 0;
	descendant_mark(task, true);
	/* Its slot was opened earlier in the exec. */
	victim = config.blame.pairs ? victims_at(ledger_slot(&cpu->ledger)) : NULL;
	if (victim && victim->thread)
		victim->wanted = true;
	return 0;
}

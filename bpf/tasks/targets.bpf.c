/* Tracks the descendants of the command that the loader runs, from its exec on. */
#include "tasks/targets.h"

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
	if (is_command(task))
		descendant_mark(task, true);
	return 0;
}

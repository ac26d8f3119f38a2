/*
 * Task iterators that find the waits that are open at a window's edge, since a starved task fires
 * no event. They hold no scheduler lock, so any task may start to run at any moment.
 */
#include "blame/segments.h"
#include "tasks/waits.h"

/* Set by the loader before each pass. */
__u64 window_edge;

static __always_inline bool task_is_waiting(const struct task_struct *task)
{
	return !kw_bitfield(task, on_cpu) && (task_is_queued(task) || task->__state == TASK_WAKING);
}

/* Makes each wait that began before the edge count from the edge. */
SEC("iter/task")
int begin_open_waits(const struct bpf_iter__task *ctx)
{
	struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());
	const struct task_struct *task = ctx->task;
	__u64 edge = window_edge, start;
	struct kw_victim *victim;
	struct kw_task *slot;
	__u32 index;

	if (!cpu || !task || !task_is_waiting(task))
		return 0;
	index = slot_find_or_open(cpu, task);
	slot = tasks_at(index);
	victim = config.blame.pairs ? victims_at(index) : NULL;
	if (!slot || !slot_is_per_task(index) || (victim && !victim->wanted))
		return 0;
	start = kw_once(slot->wait_start);
	if (start >= edge || __sync_val_compare_and_swap(&slot->wait_start, start, edge) != start)
		return 0;
	if (victim)
		wait_begin(victim, slot, task, task->thread_info.cpu, edge);
	if (!task_is_waiting(task))
		__sync_val_compare_and_swap(&slot->wait_start, edge, 0);
	return 0;
}

static __always_inline void add_segment(struct kw_open_wait *wait, const struct task_struct *task)
{
	const struct kw_victim *victim = victims_at(wait->slot);
	const struct kw_cpu *cpu = victim ? cpus_at(victim->cpu) : NULL;

	if (!victim || !cpu || victim->since != wait->since)
		return;
	segment_fill(&wait->segment, victim, task, window_edge);
	wait->owner = owner_now(cpu, victim->cpu);
	if (config.blame.quotas && task->se.cfs_rq->throttle_count)
		wait->throttled_by = quota_owner(quota_group(task));
}

/* Writes a record for each task that has been waiting since before the edge. */
SEC("iter/task")
int list_open_waits(const struct bpf_iter__task *ctx)
{
	const struct task_struct *task = ctx->task;
	struct kw_open_wait wait = {};
	const struct kw_task *slot;

	if (!task || !task_is_waiting(task))
		return 0;
	wait.slot = slot_find(task);
	wait.cpu = task->thread_info.cpu;
	slot = wait.slot ? tasks_at(wait.slot) : NULL;
	wait.since = slot ? slot->wait_start : 0;
	if (!wait.since || wait.since >= window_edge)
		return 0;
	if (config.blame.pairs)
		add_segment(&wait, task);
	bpf_seq_write(ctx->meta->seq, &wait, sizeof(wait));
	return 0;
}

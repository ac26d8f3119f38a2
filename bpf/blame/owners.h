/* Identifies the owner of a CPU, and records each change of owner in the CPU's timeline. */
#pragma once

#include "shared/pairs.h"
#include "tasks/targets.h"

KW_TABLE(blamers, struct kw_blamer)
KW_TABLE(victims, struct kw_victim)
KW_ARRAY(aliases, struct kw_alias, 0)

static __always_inline struct kw_alias *alias_of(__u64 owner)
{
	return aliases_at(owner & ((config.slot_mask + 1) * KW_ALIASES_PER_SLOT - 1));
}

static __always_inline void victim_name(struct kw_victim *victim, const struct kw_task *slot)
{
	struct kw_alias *alias;

	victim->owner = task_owner(slot, config.blame.by);
	alias = owners_have_ids(config.blame.by) ? alias_of(victim->owner) : NULL;
	if (alias)
		*alias = (struct kw_alias){ victim->owner, name_owner(slot, config.blame.by) };
}

/* Tells the reader to scan the slots again. */
static __always_inline void victim_publish(void)
{
	struct kw_blamer *blamer = blamers_at(bpf_get_smp_processor_id());

	if (blamer)
		__sync_fetch_and_add(&blamer->names_given, 1);
}

/* For a slot that has just been filled. */
static __always_inline void victim_open(__u32 index, const struct kw_task *slot,
					const struct task_struct *task)
{
	struct kw_victim *victim = config.blame.pairs ? victims_at(index) : NULL;

	if (!victim)
		return;
	victim->since = 0;
	victim->wanted = task_is_measured(task);
	victim_name(victim, slot);
	__builtin_memcpy(victim->first_comm, slot->comm, KW_COMM_LEN);
	victim->thread = task_owner(slot, 0);
	victim_publish();
}

static __always_inline void segment_begin(struct kw_victim *victim, __u32 cpu_id, __u64 now)
{
	struct kw_blamer *blamer = blamers_at(cpu_id);

	victim->segment_start = now;
	victim->cpu = cpu_id;
	if (blamer)
		victim->mark = timeline_wait_begins(&blamer->line);
}

/*
 * A task that is moved while it waits gets its new slot only as the wait ends. The time that it was
 * throttled in its old cgroup cannot be read any more, so such a segment is left unknown. So is the
 * whole wait if only the move made the task a victim, since nothing followed that wait.
 */
static __always_inline void victim_hand_over(__u32 old_index, __u32 index, __u64 since)
{
	const struct kw_victim *old = config.blame.pairs ? victims_at(old_index) : NULL;
	struct kw_victim *victim = old ? victims_at(index) : NULL;

	if (!victim || !victim->wanted)
		return;
	victim->since = old->wanted ? old->since : since;
	victim->waits_before = 0;
	victim->queue = 0;
	if (!old->wanted) {
		victim->moves = 0;
		segment_begin(victim, bpf_get_smp_processor_id(), bpf_ktime_get_ns());
		return;
	}
	victim->segment_start = old->began_throttled ? bpf_ktime_get_ns() : old->segment_start;
	victim->mark = old->mark;
	victim->cpu = old->cpu;
	victim->moves = old->moves;
	for (int i = 0; i < KW_SEGMENTS; i++)
		victim->segments[i] = old->segments[i];
}

/* The command's slot opens half way through its exec, and it can wait before on_exec() runs. */
static __always_inline void victim_exec(__u32 index, const struct task_struct *task)
{
	struct kw_victim *victim = config.blame.pairs ? victims_at(index) : NULL;

	if (victim && victim->thread && is_command(task))
		victim->wanted = true;
}

static __always_inline void victim_rename(__u32 index, const struct kw_task *slot,
					  const struct task_struct *task)
{
	struct kw_victim *victim = config.blame.pairs ? victims_at(index) : NULL;

	if (!victim)
		return;
	victim_name(victim, slot);
	if (config.targets.nr_names)
		victim->wanted = task_is_measured(task);
	victim_publish();
}

static __always_inline __u64 owner_now(const struct kw_cpu *cpu, __u32 cpu_id)
{
	__u32 index = ledger_slot(&cpu->ledger);
	__u64 depth = cpu->ledger.irq_depth - 1;
	const struct kw_victim *victim;
	const struct kw_task *slot;

	kw_opaque(depth);
	if (kw_unlikely(depth < KW_IRQ_DEPTH))
		return owner_of(KW_OWNER_ROW, cpu->ledger.irq_frames[depth].row);
	if (cpu->ledger.softirq < 0)
		return owner_of(KW_OWNER_ROW, softirq_level_row(cpu, cpu_id));
	if (index < config.fixed_slots)
		return index < config.cpus ? KW_OWNER_IDLE : KW_OWNER_NO_SLOT;
	slot = tasks_at(index);
	if (slot && kw_unlikely(slot->in_work))
		return owner_of(KW_OWNER_ROW, slot->work.row);
	victim = victims_at(index);
	return victim ? victim->owner : KW_OWNER_UNKNOWN;
}

static __always_inline void timeline_note_owner(const struct kw_cpu *cpu, __u32 cpu_id, __u64 now,
						bool interruptible, int batch)
{
	struct kw_blamer *blamer = blamers_at(cpu_id);

	if (blamer)
		timeline_end_slice(&blamer->line, now, owner_now(cpu, cpu_id), interruptible,
				   batch);
}

static __noinline __attribute__((unused)) void timeline_note_owner_in_irq(const struct kw_cpu *cpu,
									  __u64 now)
{
	timeline_note_owner(cpu, bpf_get_smp_processor_id(), now, false, KW_FOLD_FEW);
}

static __noinline __attribute__((unused)) void
timeline_note_owner_interruptible(const struct kw_cpu *cpu, __u64 now)
{
	timeline_note_owner(cpu, bpf_get_smp_processor_id(), now, true, KW_FOLD_FEW);
}

/* Call this just before the ledger changes the CPU's owner. */
static __always_inline void owner_changes(const struct kw_cpu *cpu, __u64 now, bool interruptible)
{
	if (config.blame.pairs)
		(interruptible ? timeline_note_owner_interruptible
			       : timeline_note_owner_in_irq)(cpu, now);
}

/* The same for the common path of a softirq, which is inline. */
static __always_inline void owner_changes_often(const struct kw_cpu *cpu, __u32 cpu_id, __u64 now)
{
	if (config.blame.pairs)
		timeline_note_owner(cpu, cpu_id, now, true, KW_FOLD_MANY);
}

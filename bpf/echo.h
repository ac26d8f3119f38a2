/*
 * Tells the events that printing single events sets off. Each line that reaches a terminal queues a
 * work item, wakes two tasks and sends IPIs; printed in turn, those would never end.
 */
#pragma once

#include "maps.h"
#include "singles.h"

/* An echo fades by one with each task that passes it on, as a terminal does to its display. */
#define KW_ECHO_DIRECT 4

/* How long the consequences of one wakeup are taken to last. */
#define KW_ECHO_NS 200000

/* An item of a BH workqueue has no worker, and uses the place of its CPU's idle task. */
KW_ARRAY(preludes, struct kw_prelude, 0)

/* In echo.bpf.c. The loader and those after it in a pipeline; the rest are 0. */
extern __u32 echo_pids[KW_ECHO_PIDS];
extern __u64 echo_woke_at;

static __always_inline bool pid_is_echo(__u32 pid)
{
	bool found = false;

	for (int i = 0; i < KW_ECHO_PIDS; i++)
		found |= echo_pids[i] == pid;
	return pid && found;
}

/* How much of an echo the task in a slot passes on to what it queues or wakes. */
static __always_inline __u8 slot_echo(__u32 index)
{
	const struct kw_prelude *prelude = preludes_at(index);
	const struct kw_task *slot = tasks_at(index);

	if (!slot || !prelude)
		return 0;
	if (slot->in_work)
		return prelude->work_echo;
	if (pid_is_echo(slot->pid))
		return KW_ECHO_DIRECT;
	return prelude->wait_echo ? prelude->wait_echo - 1 : 0;
}

static __always_inline __u8 running_echo(void)
{
	const struct kw_cpu *cpu =
		config.singles.echoes ? cpus_at(bpf_get_smp_processor_id()) : NULL;

	if (!cpu || cpu->ledger.irq_depth || cpu->ledger.softirq < 0)
		return 0;
	return slot_echo(ledger_slot(&cpu->ledger));
}

/* Other architectures than x86 have one handler by that name for them all. */
static __always_inline bool row_is_ipi(__u32 row)
{
	const struct kw_label *label = labels_at(row);

	if (row < config.cpus * KW_FIXED_ROWS)
		return row % KW_FIXED_ROWS == KW_ROW_reschedule ||
		       row % KW_FIXED_ROWS == KW_ROW_call_function_single;
	return label && label->name[0] == 'I' && label->name[1] == 'P' && label->name[2] == 'I';
}

static __always_inline bool irq_is_echo(__u32 row, __u64 start)
{
	return start + KW_ECHO_NS - kw_once(echo_woke_at) < 2 * KW_ECHO_NS && row_is_ipi(row);
}

/* A task that gives way to an echo waits because of it, and passes nothing on. */
static __always_inline void echo_note_preemption(__u32 from, __u32 to)
{
	struct kw_prelude *leaving = config.singles.echoes ? preludes_at(from) : NULL;
	const struct kw_prelude *arriving = leaving ? preludes_at(to) : NULL;
	__u8 echo;

	if (!leaving || !arriving)
		return;
	echo = slot_echo(from);
	leaving->wait_echo = echo ? echo : arriving->wait_echo || slot_echo(to);
}

/* One that is not direct may have grown long for other reasons, and is shown then. */
static __always_inline bool is_echo(__u8 echo, __u64 ns)
{
	return echo == KW_ECHO_DIRECT || (echo && ns < KW_ECHO_NS);
}

static __always_inline bool wait_is_echo(__u32 index, __u64 ns)
{
	const struct kw_prelude *prelude = config.singles.echoes ? preludes_at(index) : NULL;

	return prelude && (is_echo(prelude->wait_echo, ns) || slot_echo(index) == KW_ECHO_DIRECT);
}

static __always_inline void echo_count(void)
{
	struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());

	if (cpu)
		ledger_lose(&cpu->ledger, KW_LOSS_ECHO);
}

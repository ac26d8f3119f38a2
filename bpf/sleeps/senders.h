/*
 * Finds the task whose packet ends a sleep. A loopback packet is delivered by NET_RX, which usually
 * runs in the sender. But NET_RX also runs in whichever task a network card interrupts. So the
 * current task is the sender only if it alone raised the softirq, and no device has interrupted
 * since.
 *
 * On PREEMPT_RT a kernel thread, the relay, delivers those packets. The task that woke it is the
 * sender only if the relay runs right after that task, so that no other can have added a packet.
 */
#pragma once

#include "sleeps/sleeper.h"

#define KW_SENDER_UNKNOWN (~0U)

/*
 * For x86, where the ledger does not see Hyper-V's interrupts. A hook's arguments lie on the stack
 * that it runs on. An interrupt has a stack of its own, unless it arrives in user mode.
 */
static __always_inline bool runs_in_system_call(const void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct pt_regs___x86 *registers = (void *)bpf_task_pt_regs(task);
	__u64 bottom = address_of(task->stack);

	return address_of(ctx) - bottom < address_of(registers) - bottom &&
	       (__s64)registers->orig_ax >= 0;
}

static __always_inline void sender_note_raise(const void *ctx, struct kw_cpu *cpu, __u64 vec)
{
	const struct kw_ledger *ledger = &cpu->ledger;
	__u32 raiser = ledger_slot(ledger);

	if (!config.sleeps.has_causes || vec != NET_RX_SOFTIRQ)
		return;
	if (ledger->softirq < 0)
		raiser = ledger->softirq_frame.vec == NET_RX_SOFTIRQ ? cpu->net_sender
								     : KW_SENDER_UNKNOWN;
	else if (config.hyperv_interrupts && !runs_in_system_call(ctx))
		raiser = KW_SENDER_UNKNOWN;
	if (ledger->irq_depth || !raiser || (cpu->net_raiser && cpu->net_raiser != raiser))
		raiser = KW_SENDER_UNKNOWN;
	cpu->net_raiser = raiser;
}

static __always_inline void sender_note_softirq(struct kw_cpu *cpu, __u64 vec)
{
	if (config.sleeps.has_causes && vec == NET_RX_SOFTIRQ) {
		cpu->net_sender = cpu->net_raiser;
		cpu->net_raiser = 0;
	}
}

/* From Linux 6.4 a card adds its work to a NET_RX that is running, without raising it again. */
static __always_inline void sender_note_device_irq(struct kw_cpu *cpu)
{
	if (config.sleeps.has_causes)
		cpu->net_sender = KW_SENDER_UNKNOWN;
}

/* `before` has just left the CPU, on which it had been since `before_arrived`. */
static __always_inline void sender_note_arrival(struct kw_sleeper *relay, __u32 before,
						__u64 before_arrived)
{
	if (config.softirqs_sleep && relay->relays &&
	    (relay->sender != before || phase_start(relay->phase) < before_arrived))
		relay->sender = 0;
}

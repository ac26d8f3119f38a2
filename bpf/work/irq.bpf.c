/* Hooks for hard interrupts: device handlers, and x86's system vectors. */
#include "events/ring.h"
#include "sleeps/senders.h"
#include "tasks/slots.h"
#include "work/rows.h"

/* Keeps vectors apart from IRQ numbers when an exit is matched with its entry. */
#define KW_VECTOR_ID 0x80000000U
#define KW_HRTIMER_ID (HYPERV_STIMER0_VECTOR | KW_VECTOR_ID)

KW_RUN_SENDER(irq, CLASS_IRQ)

/*
 * A task may run for a long time without a switch. If it was moved to another cgroup, or the switch
 * to it was lost, all that time would go to the wrong row or the wrong culprit.
 */
static __always_inline void sync_at_tick(struct kw_cpu *cpu, __u64 now)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	struct kw_ledger *ledger = &cpu->ledger;
	bool is_stale = (config.blame.pairs && !tags_share_task(ledger->task, tag_of(task))) ||
			(moves_are_followed() && running_task_has_moved(cpu, task));

	if (is_stale && !cpu->following_move)
		slot_sync(cpu, task,
			  ledger_task_clock(ledger, now - stopwatch_read(ledger->irq, now)));
}

/* Only the hooks that may be the tick sync the ledger, which keeps the others quick to verify. */
static __always_inline void irq_enter(struct kw_cpu *cpu, __u32 id, __u32 row, bool may_be_tick)
{
	__u64 now = bpf_ktime_get_ns();

	owner_changes(cpu, now, false);
	ledger_irq_enter(&cpu->ledger, now, id, row);
	if (may_be_tick && (config.blame.pairs || moves_are_followed()))
		sync_at_tick(cpu, now);
}

static __always_inline void irq_exit(void *ctx, __u32 id, bool unhandled)
{
	__u64 now = bpf_ktime_get_ns();
	struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());
	struct kw_series *series;
	struct kw_span span;

	if (!cpu)
		return;
	owner_changes(cpu, now, false);
	if (!ledger_irq_exit(&cpu->ledger, now, id, &span))
		return;
	series = runtimes_at(span.row);
	if (!series)
		return;
	if (id & KW_VECTOR_ID)
		series->vector = id & ~KW_VECTOR_ID;
	if (unhandled)
		series->unhandled++;
	series_add_run(series, &span, false);
	if (event_reaches_min(CLASS_IRQ, span.total, 0) && !cpu->unwatched)
		irq_send(ctx, &span, 0);
}

SEC("tp_btf/irq_handler_entry")
int BPF_PROG(on_irq_entry, int irq, const struct irqaction *action)
{
	struct kw_row_key key = {
		.handler = address_of(action->dev_id),
		.text = address_of(action->name),
		.irq = irq,
		.cpu = bpf_get_smp_processor_id(),
		.kind = KW_KIND_IRQ,
	};
	struct kw_cpu *cpu = cpus_at(key.cpu);

	if (!cpu)
		return 0;
	irq_enter(cpu, irq & ~KW_VECTOR_ID, row_find(cpu, &key, KW_ROW_IRQ_OVERFLOW), true);
	sender_note_device_irq(cpu);
	return 0;
}

SEC("tp_btf/irq_handler_exit")
int BPF_PROG(on_irq_exit, int irq, const struct irqaction *action, int ret)
{
	irq_exit(ctx, irq & ~KW_VECTOR_ID, ret == IRQ_NONE);
	return 0;
}

static __always_inline void vector_enter(int vector, enum kw_fixed_row which)
{
	__u32 cpu_id = bpf_get_smp_processor_id();
	struct kw_cpu *cpu = cpus_at(cpu_id);

	if (cpu)
		irq_enter(cpu, vector | KW_VECTOR_ID, row_fixed(cpu_id, which),
			  which == KW_ROW_local_timer);
}

#define X(name)                                                                                    \
	SEC("tp_btf/" #name "_entry")                                                              \
	int BPF_PROG(on_##name##_entry, int vector)                                                \
	{                                                                                          \
		vector_enter(vector, KW_ROW_##name);                                               \
		return 0;                                                                          \
	}
KW_VECTORS(X)
#undef X

/* Each program takes milliseconds to verify, so this one serves every vector. */
SEC("raw_tp")
int BPF_PROG(on_vector_exit, int vector)
{
	irq_exit(ctx, vector | KW_VECTOR_ID, false);
	return 0;
}

/*
 * Hyper-V's timer interrupt has no tracepoint, so each timer that it expires counts as one run of
 * it. Any other timer is soft, or expires in an interrupt that the ledger already has.
 */
SEC("tp_btf/hrtimer_expire_entry")
int BPF_PROG(on_hrtimer_entry, const struct hrtimer *timer)
{
	__u32 cpu_id = bpf_get_smp_processor_id();
	struct kw_cpu *cpu = cpus_at(cpu_id);

	if (cpu && !cpu->ledger.irq_depth && !timer->is_soft)
		irq_enter(cpu, KW_HRTIMER_ID, row_fixed(cpu_id, KW_ROW_HRTIMER), true);
	return 0;
}

/* The timer may have been freed by now. */
SEC("tp_btf/hrtimer_expire_exit")
int on_hrtimer_exit(void *ctx)
{
	const struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());

	if (cpu && cpu->ledger.irq_depth && cpu->ledger.irq_frames[0].id == KW_HRTIMER_ID)
		irq_exit(ctx, KW_HRTIMER_ID, false);
	return 0;
}

/* Hooks for softirqs: how long they run, and how long they wait from their first raise. */
#include "blame/owners.h"
#include "events/ring.h"
#include "sleeps/senders.h"

KW_RUN_SENDER(softirq, CLASS_SOFTIRQ)

SEC("tp_btf/softirq_raise")
int BPF_PROG(on_softirq_raise, unsigned int vector)
{
	struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());
	__u64 vec = vector;

	if (!cpu)
		return 0;
	kw_opaque(vec);
	sender_note_raise(ctx, cpu, vec);
	if (config.softirq_latency && vec < KW_SOFTIRQS && !cpu->raised[vec])
		cpu->raised[vec] = bpf_ktime_get_ns();
	return 0;
}

/*
 * Reads the clocks, and returns 0 if they are valid: no IRQ is open, and none came between the
 * reads. The hooks test all their rare cases in one branch, since each taken branch is costly.
 */
static __always_inline __u64 instant_try(struct kw_instant *now, struct kw_ledger *ledger)
{
	__u64 irq = kw_once(ledger->irq);

	now->wall = bpf_ktime_get_ns();
	now->irq_free = now->wall - irq;
	return irq >> 63 | (irq ^ kw_once(ledger->irq));
}

static __always_inline void wait_ends(struct kw_cpu *cpu, __u64 vec, __u64 raised, __u64 now)
{
	struct kw_series *series;

	kw_opaque(vec);
	if (!raised || vec >= KW_SOFTIRQS)
		return;
	cpu->raised[vec] = 0;
	if (events_wanted(CLASS_SOFTIRQ))
		cpu->ledger.softirq_frame.waited = 1 + now - raised;
	series = latencies_at(row_fixed(bpf_get_smp_processor_id(), vec));
	if (series)
		series_add_wait(series, raised,
				ledger_duration(&cpu->ledger, (__s64)(now - raised)), false);
}

static __noinline __u64 enter_slow(struct kw_cpu *cpu, __u32 vec)
{
	struct kw_instant now;

	ledger_drop_stale_irq(&cpu->ledger);
	now = instant_take(&cpu->ledger);
	owner_changes(cpu, now.wall, true);
	ledger_softirq_enter(&cpu->ledger, now, vec);
	return now.wall;
}

/* Returns the wall clock. */
static __always_inline __u64 enter(struct kw_cpu *cpu, __u32 vec)
{
	struct kw_instant now;
	__u64 slow = instant_try(&now, &cpu->ledger);

	slow |= (__u64)cpu->ledger.softirq >> 63;
	kw_opaque(slow);
	if (slow)
		return enter_slow(cpu, vec);
	owner_changes_often(cpu, bpf_get_smp_processor_id(), now.wall);
	ledger_softirq_open(&cpu->ledger, now, vec);
	return now.wall;
}

SEC("tp_btf/softirq_entry")
int on_softirq_entry(const __u64 *ctx)
{
	struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());
	__u64 vec = ctx[0], raised = 0;

	if (!cpu)
		return 0;
	kw_opaque(vec);
	if (vec >= KW_SOFTIRQS)
		return 0;
	sender_note_softirq(cpu, vec);
	/* Read before the clock, since an interrupt may raise the vector again at any point. */
	if (config.softirq_latency)
		raised = kw_once(cpu->raised[vec]);
	wait_ends(cpu, vec, raised, config.runtime ? enter(cpu, vec) : bpf_ktime_get_ns());
	return 0;
}

static __always_inline void run_ends(void *ctx, struct kw_cpu *cpu, struct kw_instant now)
{
	__u32 cpu_id = bpf_get_smp_processor_id();
	__u32 row = row_fixed(cpu_id, cpu->ledger.softirq_frame.vec);
	struct kw_series *series;
	struct kw_span span;

	owner_changes_often(cpu, cpu_id, now.wall);
	span = ledger_softirq_close(&cpu->ledger, now);
	span.row = row;
	/* So that the verifier removes the test of `asleep` in series_add_run(). */
	if (!config.softirqs_sleep)
		span.asleep = 0;
	series = runtimes_at(row);
	if (series)
		series_add_run(series, &span, false);
	if (event_reaches_min(CLASS_SOFTIRQ, span.total, cpu->ledger.softirq_frame.waited) &&
	    !cpu->unwatched)
		softirq_send(ctx, &span, 0);
}

static __noinline void exit_slow(void *ctx, struct kw_cpu *cpu, __u32 vec)
{
	ledger_drop_stale_irq(&cpu->ledger);
	if (ledger_softirq_pairs(&cpu->ledger, vec))
		run_ends(ctx, cpu, instant_take(&cpu->ledger));
}

SEC("tp_btf/softirq_exit")
int BPF_PROG(on_softirq_exit, unsigned int vec)
{
	struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());
	struct kw_instant now;
	__u64 slow;

	if (!cpu)
		return 0;
	slow = instant_try(&now, &cpu->ledger);
	slow |= (__u64)~cpu->ledger.softirq >> 63 | (cpu->ledger.softirq_frame.vec ^ vec);
	kw_opaque(slow);
	if (slow)
		exit_slow(ctx, cpu, vec);
	else
		run_ends(ctx, cpu, now);
	return 0;
}

/* Softirqs: how long they run, and how long they wait from their first raise. */
#include "holders.h"
#include "outliers.h"

KW_RUN_SENDER(softirq, CLASS_SOFTIRQ)

SEC("tp_btf/softirq_raise")
int BPF_PROG(on_softirq_raise, unsigned int vector)
{
	struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());
	__u64 vec = vector;

	kw_opaque(vec);
	if (cpu && vec < KW_SOFTIRQS && !cpu->raised[vec])
		cpu->raised[vec] = bpf_ktime_get_ns();
	return 0;
}

SEC("tp_btf/softirq_entry")
int BPF_PROG(on_softirq_entry, unsigned int vector)
{
	__u32 cpu_id = bpf_get_smp_processor_id();
	struct kw_cpu *cpu = cpus_at(cpu_id);
	struct kw_series *series;
	struct kw_instant now;
	__u64 vec = vector;
	__u64 raised = 0;

	kw_opaque(vec);
	if (!cpu || vec >= KW_SOFTIRQS)
		return 0;
	/* Before the clock: an interrupt may raise the vector again at any point. */
	if (config.softirq_latency)
		raised = kw_once(cpu->raised[vec]);
	if (config.runtime) {
		ledger_irq_settle(&cpu->ledger);
		now = instant_take(&cpu->ledger);
		holder_changes(cpu, now.wall, true);
		ledger_softirq_enter(&cpu->ledger, now, vec);
	} else {
		now.wall = bpf_ktime_get_ns();
	}
	if (!raised)
		return 0;
	cpu->raised[vec] = 0;
	if (singles_wanted(CLASS_SOFTIRQ))
		cpu->ledger.softirq_frame.waited = 1 + now.wall - raised;
	series = latencies_at(row_fixed(cpu_id, vec));
	if (series)
		series_add_wait(series, raised,
				ledger_duration(&cpu->ledger, (__s64)(now.wall - raised)), false);
	return 0;
}

SEC("tp_btf/softirq_exit")
int BPF_PROG(on_softirq_exit, unsigned int vec)
{
	__u32 cpu_id = bpf_get_smp_processor_id();
	struct kw_cpu *cpu = cpus_at(cpu_id);
	struct kw_series *series;
	struct kw_instant now;
	struct kw_span span;

	if (!cpu)
		return 0;
	ledger_irq_settle(&cpu->ledger);
	now = instant_take(&cpu->ledger);
	holder_changes(cpu, now.wall, true);
	if (!ledger_softirq_exit(&cpu->ledger, now, vec, &span))
		return 0;
	span.row = row_fixed(cpu_id, vec);
	series = runtimes_at(span.row);
	if (series)
		series_add_run(series, &span, false);
	if (is_outlier(CLASS_SOFTIRQ, span.total, cpu->ledger.softirq_frame.waited) &&
	    !cpu->unwatched)
		softirq_send(ctx, &span, 0);
	return 0;
}

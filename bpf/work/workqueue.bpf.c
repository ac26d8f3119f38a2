/*
 * Work items: who queued them, how long they waited, and how long they ran. An item belongs to the
 * row of the CPU on which it started, and may end on another, so its sums are shared.
 */
#include "events/ring.h"
#include "tasks/slots.h"
#include "work/enqueue.h"
#include "work/rows.h"

KW_RUN_SENDER(work, CLASS_WORKQUEUE)

static __always_inline void queuer_fill(struct kw_enqueue *stamp, const struct kw_ledger *ledger,
					__u32 cpu_id)
{
	__u64 depth = ledger->irq_depth - 1;

	kw_opaque(depth);
	stamp->kind = KW_KIND_WORK_FROM_ROW;
	if (depth < KW_IRQ_DEPTH) {
		stamp->queuer[0] = ledger->irq_frames[depth].row;
	} else if (ledger->softirq < 0) {
		stamp->queuer[0] = row_fixed(cpu_id, ledger->softirq_frame.vec);
	} else {
		stamp->kind = KW_KIND_WORK_FROM_TASK;
		bpf_get_current_comm(stamp->queuer, sizeof(stamp->queuer));
	}
}

SEC("tp_btf/workqueue_queue_work")
int BPF_PROG(on_work_queued, int wanted_cpu, const struct pool_workqueue *pwq,
	     const struct work_struct *work)
{
	__u32 cpu_id = bpf_get_smp_processor_id();
	struct kw_cpu *cpu = cpus_at(cpu_id);
	struct kw_enqueue stamp = {
		.func = address_of(work->func),
		.queue = address_of(pwq->wq->name),
		.kind = KW_KIND_WORK,
		.self_induced = running_self_induced(),
	};

	if (!cpu)
		return 0;
	if (config.queuers)
		queuer_fill(&stamp, &cpu->ledger, cpu_id);
	if (!stamp_put(address_of(work), &stamp, config.work_latency ? bpf_ktime_get_ns() : 1))
		ledger_lose(&cpu->ledger, KW_LOSS_QUEUE_TABLE);
	return 0;
}

/* What a work item is timed on: the slot of its worker, or for a BH item the softirq around it. */
struct host {
	struct kw_task *slot; /* NULL inside a softirq */
	struct kw_work_frame *frame;
	__u64 wall;
	__u64 clock;
	__u32 index; /* of its prelude */
};

/* Returns false if a softirq, an interrupt or, from Linux 7.0, a switch came between the reads. */
static __always_inline bool worker_read(struct host *host, struct kw_ledger *ledger)
{
	__u64 slice_start = kw_once(ledger->slice_start);
	__s64 softirq = kw_once(ledger->softirq);
	__s64 irq = kw_once(ledger->irq);

	host->wall = bpf_ktime_get_ns();
	host->clock = kw_once(host->slot->runtime) + host->wall - irq - softirq - slice_start;
	if (config.cpu_filter)
		host->clock += kw_once(host->slot->elsewhere);
	return kw_once(ledger->irq) == irq && kw_once(ledger->softirq) == softirq &&
	       kw_once(ledger->slice_start) == slice_start;
}

static __always_inline bool host_find(struct host *host, struct kw_cpu *cpu)
{
	struct kw_ledger *ledger = &cpu->ledger;
	__u32 index;

	ledger_drop_stale_irq(ledger);
	if (ledger->softirq < 0) {
		struct kw_instant now = instant_take(ledger);

		*host = (struct host){ NULL, &cpu->bh_work, now.wall,
				       ledger_softirq_clock(ledger, now.irq_free),
				       bpf_get_smp_processor_id() };
		return true;
	}
	slot_sync_current(cpu);
	index = ledger_slot(ledger);
	host->slot = tasks_at(index);
	if (!host->slot || !slot_is_own(index))
		return false;
	host->frame = &host->slot->work;
	host->index = index;
	kw_retry(worker_read(host, ledger));
	return true;
}

/* Fills in what was noted when the item was queued, and returns when that was, or 0. */
static __always_inline __u64 key_from_stamp(struct kw_row_key *key, const struct work_struct *work,
					    __u8 *self_induced)
{
	struct kw_enqueue stamp = { .kind = KW_KIND_WORK };
	__u64 queued = stamp_take(work, key->handler, &stamp);

	key->text = stamp.queue;
	key->kind = stamp.kind;
	key->queuer[0] = stamp.queuer[0];
	key->queuer[1] = stamp.queuer[1];
	*self_induced = stamp.self_induced;
	return queued;
}

static __always_inline void pending_event_fill(const struct host *host, __u64 queued,
					       __u8 self_induced)
{
	struct kw_pending_event *pending_event =
		config.events.classes ? pending_events_at(host->index) : NULL;

	if (!pending_event)
		return;
	pending_event->work_waited =
		config.work_latency && queued && queued <= host->wall ? 1 + host->wall - queued : 0;
	/* A flush's barrier is never queued, and runs right after the item that it waits for. */
	if (queued)
		pending_event->work_self_induced = self_induced;
}

SEC("tp_btf/workqueue_execute_start")
int BPF_PROG(on_work_start, const struct work_struct *work)
{
	struct kw_row_key key = {
		.handler = address_of(work->func),
		.cpu = bpf_get_smp_processor_id(),
		.kind = KW_KIND_WORK,
	};
	struct kw_cpu *cpu = cpus_at(key.cpu);
	__u8 self_induced = 0;
	__u64 queued = config.queues ? key_from_stamp(&key, work, &self_induced) : 0;
	struct kw_series *series;
	struct host host = {};
	__u32 row;

	if (!cpu)
		return 0;
	row = row_find(cpu, &key, KW_ROW_WORK_OVERFLOW);
	if (config.work_runtime && host_find(&host, cpu)) {
		owner_changes(cpu, host.wall, true);
		work_frame_begin(&cpu->ledger, host.frame, host.wall, host.clock, row);
		pending_event_fill(&host, queued, self_induced);
		if (host.slot)
			host.slot->in_work = true;
	}
	series = config.work_latency && queued ? latencies_at(row) : NULL;
	if (series) {
		__u64 now = host.wall ? host.wall : bpf_ktime_get_ns();

		series_add_wait(series, queued,
				ledger_duration(&cpu->ledger, (__s64)(now - queued)), true);
	}
	return 0;
}

SEC("tp_btf/workqueue_execute_end")
int BPF_PROG(on_work_end)
{
	struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());
	struct kw_series *series;
	const struct kw_pending_event *pending_event;
	struct kw_span span;
	struct host host;

	if (!cpu || !host_find(&host, cpu))
		return 0;
	owner_changes(cpu, host.wall, true);
	if (!work_frame_end(&cpu->ledger, host.frame, host.wall, host.clock, &span)) {
		/* All that the worker has done since measuring began was this item. */
		if (!host.frame->row)
			cpu->lost_ns[KW_LOSS_EARLY_WORK] += host.clock;
		return 0;
	}
	if (!host.slot) {
		cpu->ledger.softirq_frame.banked -= (__s64)span.self;
	} else {
		host.slot->in_work = false;
		if (!config.cpu_filter || !cpu->unwatched)
			host.slot->work_self += span.self;
	}
	series = runtimes_at(span.row);
	if (series)
		series_add_run(series, &span, true);
	pending_event = events_wanted(CLASS_WORKQUEUE) ? pending_events_at(host.index) : NULL;
	if (pending_event &&
	    event_reaches_min(CLASS_WORKQUEUE, span.total, pending_event->work_waited))
		work_send(ctx, &span, host.index);
	return 0;
}

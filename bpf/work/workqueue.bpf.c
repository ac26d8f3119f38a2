/*
 * Hooks for work items: who queued them, how long they waited, and how long they ran. An item
 * belongs to the row of the CPU on which it started, but may end on another, so sums are atomic.
 */
#include "events/ring.h"
#include "tasks/slots.h"
#include "work/enqueue.h"
#include "work/rows.h"

KW_RUN_SENDER(work, CLASS_WORKQUEUE)

static __always_inline void queuer_fill(struct kw_enqueue *record, const struct kw_ledger *ledger,
					__u32 cpu_id)
{
	__u64 depth = ledger->irq_depth - 1;

	kw_opaque(depth);
	record->kind = KW_KIND_WORK_FROM_ROW;
	if (depth < KW_IRQ_DEPTH) {
		record->queuer[0] = ledger->irq_frames[depth].row;
	} else if (ledger->softirq < 0) {
		record->queuer[0] = row_fixed(cpu_id, ledger->softirq_frame.vec);
	} else {
		record->kind = KW_KIND_WORK_FROM_TASK;
		bpf_get_current_comm(record->queuer, sizeof(record->queuer));
	}
}

/* The name has 24 bytes in Linux 6.1, and 32 in later kernels. */
static __always_inline __u32 queue_name_hash(const struct workqueue_struct *queue)
{
	const __u64 *name = (const void *)queue + bpf_core_field_offset(queue->name);
	__u64 last = bpf_core_field_size(queue->name) > 3 * sizeof(*name) ? name[3] : 0;
	__u64 sum = name[0] + name[1] * 3 + name[2] * 5 + last * 7;

	return sum * KW_GOLDEN >> 32;
}

SEC("tp_btf/workqueue_queue_work")
int BPF_PROG(on_work_queued, int wanted_cpu, const struct pool_workqueue *pwq,
	     const struct work_struct *work)
{
	__u32 cpu_id = bpf_get_smp_processor_id();
	struct kw_cpu *cpu = cpus_at(cpu_id);
	struct kw_enqueue record = {
		.func = address_of(work->func),
		.queue = address_of(pwq->wq->name),
		.queue_hash = queue_name_hash(pwq->wq),
		.kind = KW_KIND_WORK,
		.level = current_induced_level(),
	};

	if (!cpu)
		return 0;
	if (config.queuers)
		queuer_fill(&record, &cpu->ledger, cpu_id);
	if (!enqueue_put(address_of(work), &record, config.work_latency ? bpf_ktime_get_ns() : 1))
		ledger_lose(&cpu->ledger, KW_LOSS_QUEUE_TABLE);
	return 0;
}

/* What runs a work item, and so provides its clock: a worker, or for a BH item a softirq. */
struct runner {
	struct kw_task *slot; /* NULL inside a softirq */
	struct kw_work_frame *frame;
	__u64 wall;
	__u64 clock;
	__u32 index; /* in pending_events */
};

/* Returns false if a softirq, an interrupt or, from Linux 7.0, a switch came between the reads. */
static __always_inline bool worker_read(struct runner *runner, struct kw_ledger *ledger)
{
	__u64 slice_start = kw_once(ledger->slice_start);
	__s64 softirq = kw_once(ledger->softirq);
	__s64 irq = kw_once(ledger->irq);

	runner->wall = bpf_ktime_get_ns();
	runner->clock = kw_once(runner->slot->runtime) + runner->wall - irq - softirq - slice_start;
	if (config.cpu_filter)
		runner->clock += kw_once(runner->slot->elsewhere);
	return kw_once(ledger->irq) == irq && kw_once(ledger->softirq) == softirq &&
	       kw_once(ledger->slice_start) == slice_start;
}

static __always_inline bool runner_find(struct runner *runner, struct kw_cpu *cpu)
{
	struct kw_ledger *ledger = &cpu->ledger;
	__u32 index;

	ledger_drop_stale_irq(ledger);
	if (ledger->softirq < 0) {
		struct kw_instant now = instant_take(ledger);

		*runner = (struct runner){ NULL, &cpu->bh_work, now.wall,
					   ledger_softirq_clock(ledger, now.irq_free),
					   bpf_get_smp_processor_id() };
		return true;
	}
	slot_sync_current(cpu);
	index = ledger_slot(ledger);
	runner->slot = tasks_at(index);
	if (!runner->slot || !slot_is_per_task(index))
		return false;
	runner->frame = &runner->slot->work;
	runner->index = index;
	kw_retry(worker_read(runner, ledger));
	return true;
}

/* Completes the key from the item's enqueue record. Returns when the item was queued, or 0. */
static __always_inline __u64 key_from_record(struct kw_row_key *key, const struct work_struct *work,
					     __u8 *level)
{
	struct kw_enqueue record = { .kind = KW_KIND_WORK };
	__u64 queued = enqueue_take(work, key->handler, &record);

	key->text = record.queue;
	key->queue_hash = record.queue_hash;
	key->kind = record.kind;
	key->queuer[0] = record.queuer[0];
	key->queuer[1] = record.queuer[1];
	*level = record.level;
	return queued;
}

static __always_inline void pending_fill(const struct runner *runner, __u64 queued, __u8 level)
{
	struct kw_pending_event *pending =
		config.events.classes ? pending_events_at(runner->index) : NULL;

	if (!pending)
		return;
	pending->work_waited = config.work_latency && queued && queued <= runner->wall
				       ? 1 + runner->wall - queued
				       : 0;
	/* A flush barrier has no enqueue event, and keeps the level of the item just before it. */
	if (queued)
		pending->work_level = level;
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
	__u8 level = 0;
	__u64 queued = config.queues ? key_from_record(&key, work, &level) : 0;
	struct kw_series *series;
	struct runner runner = {};
	__u32 row;

	if (!cpu)
		return 0;
	row = row_find(cpu, &key, KW_ROW_WORK_OVERFLOW);
	if (config.work_runtime && runner_find(&runner, cpu)) {
		owner_changes(cpu, runner.wall, true);
		work_frame_begin(&cpu->ledger, runner.frame, runner.wall, runner.clock, row);
		pending_fill(&runner, queued, level);
		if (runner.slot)
			runner.slot->in_work = true;
	}
	series = config.work_latency && queued ? latencies_at(row) : NULL;
	if (series) {
		__u64 now = runner.wall ? runner.wall : bpf_ktime_get_ns();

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
	const struct kw_pending_event *pending;
	struct kw_span span;
	struct runner runner;

	if (!cpu || !runner_find(&runner, cpu))
		return 0;
	owner_changes(cpu, runner.wall, true);
	if (!work_frame_end(&cpu->ledger, runner.frame, runner.wall, runner.clock, &span)) {
		/* The worker has spent all its time since the start on this item. */
		if (!runner.frame->row)
			cpu->lost_ns[KW_LOSS_EARLY_WORK] += runner.clock;
		return 0;
	}
	if (!runner.slot) {
		cpu->ledger.softirq_frame.banked -= (__s64)span.self;
	} else {
		runner.slot->in_work = false;
		if (!config.cpu_filter || !cpu->unwatched)
			runner.slot->work_self += span.self;
	}
	series = runtimes_at(span.row);
	if (series)
		series_add_run(series, &span, true);
	pending = events_wanted(CLASS_WORKQUEUE) ? pending_events_at(runner.index) : NULL;
	if (pending && event_reaches_min(CLASS_WORKQUEUE, span.total, pending->work_waited))
		work_send(ctx, &span, runner.index);
	return 0;
}

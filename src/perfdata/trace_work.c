/* Interrupts, softirqs and work items, as irq.bpf.c, softirq.bpf.c and workqueue.bpf.c see them. */
#include "perfdata/trace.h"

/* Keeps vectors apart from IRQ numbers. */
#define VECTOR_ID 0x80000000U

/* An item that is still pending when it starts runs again at once, as a rule within this time. */
#define MAX_RESTART_NS NS_PER_MS

/* With `doubtful`, the run may have waited since that item's earlier enqueue. */
static void add_run(struct trace *trace, const struct kw_span *span, uint64_t waited,
		    struct enqueue *doubtful)
{
	struct trace_work *work = trace->works[span->row];
	struct trace_event event;

	series_add_run(&work->runtimes, span, false);
	if (!(trace->wanted.events & CLASS_BIT(work->row.class)))
		return;
	event = (struct trace_event){
		.row = work->row,
		.start_ns = span->start,
		.end_ns = span->start + span->total,
		.self_ns = span->self,
		.self_absent = work->row.class == CLASS_WORKQUEUE &&
			       measured_is_missing(&trace->available, MISSING_SWITCHES),
		.latency_ns = doubtful ? span->start - doubtful->earlier_ns : MAX(waited, 1) - 1,
		.has_latency = waited
	};
	/* The threshold is applied again once the latency is settled. */
	if (!trace_wants_event(trace, &event))
		return;
	event.latency_ns = MAX(waited, 1) - 1;
	event.frames = trace_chain(trace, &event.depth);
	trace_add_event(trace, &event);
	if (doubtful)
		doubtful->event = trace->events->count;
}

/* Returns 1 + the latency, or 0 if the start of the wait is unknown. */
static uint64_t add_wait(struct trace *trace, const struct trace_record *event,
			 struct trace_work *work, uint64_t since)
{
	uint64_t ns;

	if (!since || !(trace->available.latency & CLASS_BIT(work->row.class)))
		return 0;
	ns = ledger_duration(&event->cpu->ledger, (int64_t)(event->now.wall - since));
	series_add_wait(&work->latencies, since, ns, false);
	return 1 + ns;
}

void trace_irq(struct trace *trace, const struct trace_record *event)
{
	const struct tracepoint *point = event->point;
	uint32_t id = point->vector ? event->subject | VECTOR_ID : event->subject & ~VECTOR_ID;
	struct trace_cpu *cpu = event->cpu;
	struct kw_span span;

	trace_owner_changes(trace, cpu);
	if (point->role == ROLE_IRQ_ENTRY || point->role == ROLE_VECTOR_ENTRY) {
		const char *name = point->vector
					   ?: names_add(&trace->sideband->names,
							*event->name ? event->name : ROW_UNKNOWN);

		ledger_irq_enter(
			&cpu->ledger, cpu->now, id,
			trace_work(trace, (struct work_key){ id, name, cpu->id, CLASS_IRQ })
				->index);
	} else if (ledger_irq_exit(&cpu->ledger, cpu->now, id, &span)) {
		add_run(trace, &span, 0, NULL);
		trace->works[span.row]->runtimes.unhandled += !point->vector && !event->value;
	}
}

static void end_softirq(struct trace *trace, const struct trace_record *event, uint32_t row)
{
	struct kw_ledger *ledger = &event->cpu->ledger;
	struct kw_span span = ledger_softirq_close(ledger, event->now);

	span.row = row;
	add_run(trace, &span, ledger->softirq_frame.waited, NULL);
}

void trace_softirq(struct trace *trace, const struct trace_record *event)
{
	struct trace_cpu *cpu = event->cpu;
	uint32_t vec = event->subject;
	uint64_t waited;

	if (vec >= KW_SOFTIRQS)
		return;
	if (event->point->role == ROLE_SOFTIRQ_RAISE) {
		cpu->raised[vec] = cpu->raised[vec] ?: cpu->now;
		return;
	}
	if (!cpu->softirqs[vec])
		cpu->softirqs[vec] = trace_work(
			trace, (struct work_key){ vec, softirq_name(vec), cpu->id, CLASS_SOFTIRQ });
	trace_owner_changes(trace, cpu);
	if (event->point->role == ROLE_SOFTIRQ_EXIT) {
		cpu->softirq_ended = true;
		if (ledger_softirq_pairs(&cpu->ledger, vec))
			end_softirq(trace, event, cpu->softirqs[vec]->index);
		return;
	}
	waited = add_wait(trace, event, cpu->softirqs[vec], cpu->raised[vec]);
	cpu->raised[vec] = 0;
	if (trace->available.runtime & CLASS_BIT(CLASS_SOFTIRQ)) {
		ledger_softirq_enter(&cpu->ledger, event->now, vec);
		cpu->ledger.softirq_frame.waited = waited;
	}
}

/* If some CPUs were not traced, a start with no enqueue proves nothing. */
static bool start_may_be_due(const struct trace *trace, const struct enqueue *enqueue, uint64_t now)
{
	return !measured_is_missing(&trace->available, MISSING_OTHER_CPUS) &&
	       (!enqueue->started || now < enqueue->started_ns + MAX_RESTART_NS);
}

static void queue_item(struct trace *trace, const struct trace_record *event)
{
	struct enqueue *enqueue =
		hash_get(trace->enqueues, item, &event->subject, sizeof(event->subject));

	enqueue->function = event->value;
	enqueue->queue = *event->name ? names_add(&trace->sideband->names, event->name) : NULL;
	enqueue->earlier_ns =
		start_may_be_due(trace, enqueue, event->now.wall) ? enqueue->queued_ns : 0;
	enqueue->queued_ns = event->now.wall;
	enqueue->started = NULL;
	enqueue->event = 0;
}

/* Moves the previous start's wait back to the earlier enqueue, in what is not yet reported. */
static void correct_wait(struct trace *trace, const struct enqueue *enqueue)
{
	struct kw_series *waits = &enqueue->started->latencies;
	uint64_t counted_ns = enqueue->started_ns - enqueue->queued_ns;

	if (enqueue->started_ns < enqueue->queued_ns || enqueue->earlier_ns > enqueue->queued_ns ||
	    !trace_is_complete_since(trace, enqueue->earlier_ns))
		return;
	if (enqueue->event)
		trace->events->at[enqueue->event - 1].latency_ns =
			enqueue->started_ns - enqueue->earlier_ns;
	if (!waits->tally.count || enqueue->started_ns < trace->window->start_ns)
		return;
	waits->buckets[bucket_of(counted_ns)]--;
	waits->tally.count--;
	waits->tally.total -= counted_ns;
	series_add_wait(waits, enqueue->earlier_ns, enqueue->started_ns - enqueue->earlier_ns,
			false);
}

/* Returns the row of an item that starts. Sets `*queued_ns` only if the enqueue is known. */
static struct trace_work *dequeue_item(struct trace *trace, const struct trace_record *event,
				       uint64_t *queued_ns)
{
	struct work_key key = { event->value, NULL, event->cpu->id, CLASS_WORKQUEUE };
	struct enqueue *enqueue =
		hash_find(trace->enqueues, &event->subject, sizeof(event->subject));

	/* Another function means that a cancelled item's address was reused. */
	if (!enqueue || (enqueue->function && enqueue->function != event->value) ||
	    !trace_is_complete_since(trace, enqueue->queued_ns))
		return trace_work(trace, key);
	key.text = enqueue->queue;
	*queued_ns = enqueue->queued_ns;
	if (enqueue->earlier_ns && !enqueue->started) {
		enqueue->function = event->value;
		enqueue->started_ns = event->now.wall;
		return enqueue->started = trace_work(trace, key);
	}
	if (enqueue->started)
		correct_wait(trace, enqueue);
	hash_delete(trace->enqueues, enqueue, free);
	return trace_work(trace, key);
}

/* An item is timed on the clock of its worker or, for a BH queue, of the softirq around it. */
static struct running_item *current_item(const struct trace_record *event, uint64_t *clock)
{
	struct trace_cpu *cpu = event->cpu;

	if (cpu->ledger.softirq < 0) {
		*clock = ledger_softirq_clock(&cpu->ledger, event->now.irq_free);
		return &cpu->bh_item;
	}
	*clock = cpu->current ? cpu->current->clock : 0;
	return cpu->current ? &cpu->current->item : NULL;
}

static void start_item(struct trace *trace, const struct trace_record *event)
{
	uint64_t queued_ns = 0, clock;
	struct trace_work *work = dequeue_item(trace, event, &queued_ns);
	uint64_t waited = add_wait(trace, event, work, queued_ns);
	struct running_item *item = current_item(event, &clock);

	if (item && (trace->available.runtime & CLASS_BIT(CLASS_WORKQUEUE))) {
		work_frame_begin(&event->cpu->ledger, &item->frame, event->now.wall, clock,
				 1 + work->index);
		item->waited = waited;
		item->address = event->subject;
	}
}

/* Returns the item's enqueue if the run was paired with the later of two. */
static struct enqueue *doubtful_enqueue(const struct trace *trace, const struct running_item *item)
{
	struct enqueue *enqueue = hash_find(trace->enqueues, &item->address, sizeof(item->address));

	return item->waited && enqueue && enqueue->started ? enqueue : NULL;
}

static void end_item(struct trace *trace, const struct trace_record *event)
{
	struct trace_cpu *cpu = event->cpu;
	struct kw_span span;
	uint64_t clock;
	struct running_item *item = current_item(event, &clock);

	if (!item || !work_frame_end(&cpu->ledger, &item->frame,
				     MAX(event->now.wall, item->frame.start), clock, &span))
		return;
	span.row--;
	if (item == &cpu->bh_item) {
		cpu->ledger.softirq_frame.banked -= (int64_t)span.self;
		trace->works[span.row]->row.cpu_ns += span.self;
	}
	if (span.start >= trace->gap_ns)
		add_run(trace, &span, item->waited, doubtful_enqueue(trace, item));
}

void trace_settle_latencies(struct trace *trace)
{
	uint64_t now = 0;

	for (size_t cpu = 0; cpu < trace->cpus_end; cpu++)
		now = trace->cpus[cpu] ? MAX(now, trace->cpus[cpu]->now) : now;
	hash_for_each(enqueue, trace->enqueues) {
		struct trace_event *run =
			enqueue->event ? &trace->events->at[enqueue->event - 1] : NULL;

		if (run && now < run->end_ns + MAX_RESTART_NS) {
			run->has_latency = false;
			run->latency_ns = 0;
		}
		enqueue->event = 0;
	}
}

void trace_work_item(struct trace *trace, const struct trace_record *event)
{
	enum role role = event->point->role;

	if (role == ROLE_WORK_QUEUE || role == ROLE_WORK_ACTIVATE) {
		queue_item(trace, event);
		return;
	}
	trace_owner_changes(trace, event->cpu);
	(role == ROLE_WORK_START ? start_item : end_item)(trace, event);
}

struct trace_work *trace_work_now(const struct trace *trace, const struct trace_cpu *cpu)
{
	const struct kw_ledger *ledger = &cpu->ledger;
	const struct running_item *item = cpu->current ? &cpu->current->item : NULL;

	if (ledger->irq_depth)
		return trace->works[ledger->irq_frames[ledger->irq_depth - 1].row];
	if (ledger->softirq < 0 && !cpu->bh_item.frame.start)
		return cpu->softirqs[ledger->softirq_frame.vec];
	item = ledger->softirq < 0 ? &cpu->bh_item : item;
	return item && item->frame.start ? trace->works[item->frame.row - 1] : NULL;
}

/* Reads trace events from the kernel's ring, sorts them by end time, and queues batches. */
#include "shared/events.h"
#include "kwork.skel.h"
#include "live/collector.h"
#include "live/loader/plan.h"
#include "live/tables/labels.h"
#include "live/tables/sleep_causes.h"
#include "live/tables/tallies.h"
#include "symbols/symbolize.h"
#include "util/budget.h"
#include "util/log.h"

#include <unistd.h>

/* An event is held back this long, in case one that ended before it is still on its way. */
#define REORDER_NS (100 * NS_PER_MS)

#define BUSY_DIVISOR 16

/* A record of CLASS_NONE is a gap: it stands for `self` events that were lost. */
struct events_state {
	struct collect_context *context;
	struct ring_buffer *ring;
	struct reorder records;
	size_t max_records;	    /* at which the read in progress stops */
	uint64_t dropped;	    /* by the kernel, as last read */
	struct stack_reader stacks; /* open only for call chains */
	struct events *batch;	    /* being filled; or NULL */
	uint64_t gap_count;	    /* of the gap that is still growing */
	uint64_t gap_end_ns;
	uint64_t latest_ns; /* the latest end that was put in a batch */

	struct snapshot *symbol_losses; /* since the last window; the symbolizing thread owns it */
};

/* An error stops libbpf, which would otherwise go on for as long as the kernel writes. */
static int take_record(void *state, void *record, size_t size)
{
	struct events_state *events = state;

	reorder_push(&events->records, ((const struct kw_event *)record)->end, record, size);
	return reorder_pending(&events->records) < events->max_records ? 0 : -EAGAIN;
}

static int collector_open(struct collect_context *context, void **state)
{
	struct events_state *events;

	if (!context->query->events)
		return 0;
	*state = events = mem_new(struct events_state, context, .symbol_losses = snapshot_new());
	events->ring = ring_buffer__new(bpf_map__fd(context->probes.skel->maps.event_ring),
					take_record, events, NULL);
	if (!events->ring) {
		log_error("cannot map the ring of events: %s; lower --max-events", strerror(errno));
		return -ENOMEM;
	}
	return context->query->chain_depth
		       ? stack_reader_open(
				 &events->stacks, &context->stacks,
				 (struct resolve_options){ .by_frame_pointer =
								   !context->probes.config.unwind })
		       : 0;
}

/*
 * A full ring stays full until it is read, so all that it dropped since the last read is one gap.
 * The gap may end after the last window, and must still be reported in it.
 */
static void read_ring(struct events_state *events)
{
	const struct collect_context *context = events->context;
	const struct probes *probes = &context->probes;
	struct kw_event gap = { .class = CLASS_NONE };
	uint64_t dropped = 0;

	events->max_records = reorder_pending(&events->records) +
			      plan_ring_bytes(&probes->config.events) / sizeof(struct kw_event);
	ring_buffer__consume(events->ring);
	for (unsigned int cpu = 0; cpu < probes->config.cpus; cpu++) {
		dropped += __atomic_load_n(&probes->cpus[cpu].dropped, __ATOMIC_ACQUIRE);
		gap.end = MAX(gap.end, kw_once(probes->cpus[cpu].dropped_at));
	}
	gap.end = context->is_last ? MIN(gap.end, context->now_ns) : gap.end;
	gap.self = dropped - events->dropped;
	events->dropped = dropped;
	if (gap.self)
		reorder_push(&events->records, gap.end, &gap, sizeof(gap));
	reorder_sort(&events->records);
}

static void add_chain(struct events_state *events, const struct kw_event *record,
		      struct trace_event *event)
{
	const struct collect_context *context = events->context;
	struct raw_stack stack = { .kernel = record->words,
				   .user = record->words +
					   context->probes.config.events.kernel_depth,
				   .nr_kernel = record->kernel_frames,
				   .nr_user = record->user_frames,
				   .task = record->who.id,
				   .time_ns = record->end,
				   .samples = 1 };
	struct cached_frame *frames[MAX_STACK_FRAMES];

	event->depth = stack_reader_frames(&events->stacks, &stack, frames);
	event->frames = mem_alloc(event->depth, sizeof(*event->frames));
	for (size_t i = 0; i < event->depth; i++)
		event->frames[i] = frames[i]->frame;
	event_trim_chain(event, context->query->chain_depth);
}

/* What the record's shares leave of the wait goes to an unknown culprit. */
static void add_culprits(struct events_state *events, const struct kw_event *record,
			 struct trace_event *event)
{
	struct collect_context *context = events->context;
	const __u64 *share = record->words + context->probes.config.events.kernel_depth;
	uint64_t left = event->latency_ns;

	event->culprits = mem_alloc(record->shares + 1, sizeof(*event->culprits));
	for (size_t i = 0; i <= record->shares; i++, share += 2) {
		uint64_t owner = i < record->shares ? share[0] : KW_OWNER_UNKNOWN;
		uint64_t ns = i < record->shares ? share[1] : left;

		if (!ns)
			continue;
		event->culprits[event->nr_culprits] =
			task_names_culprit(&context->task_names, owner, &events->batch->names);
		event->culprits[event->nr_culprits++].in_worst_ns = ns;
		left -= ns;
	}
	event_sort_culprits(event);
}

static size_t detail_offset(const struct collect_context *context)
{
	const struct kw_event_config *config = &context->probes.config.events;

	return sizeof(struct kw_event) +
	       (config->kernel_depth + config->user_depth) * sizeof(__u64);
}

static struct sleep sleep_of(const struct collect_context *context, const struct kw_event *record,
			     struct names *pool)
{
	const struct kw_sleep_detail *detail =
		(const void *)((const char *)record + detail_offset(context));

	return sleep_from_cause(&context->probes, detail->cause, record->who.comm, &detail->waker,
				pool);
}

static bool is_skipped(const struct collect_context *context, const struct kw_event *record)
{
	struct names pool = { 0 };
	bool skipped = record->end < context->start_ns ||
		       (context->query->skips_idle_sleeps && record->state == STATE_ASLEEP &&
			sleep_of(context, record, &pool).idle);

	names_free(&pool);
	return skipped;
}

/* A sleep that outlasts the measurement is listed as far as it has gone. */
static void push_open_sleeps(struct events_state *events)
{
	const struct collect_context *context = events->context;
	size_t size = detail_offset(context) + sizeof(struct kw_sleep_detail);
	autofree struct kw_event *record = mem_alloc(1, size);
	struct kw_sleep_detail *detail = (void *)((char *)record + detail_offset(context));

	array_for_each(open, context->open_sleeps, context->nr_open_sleeps) {
		*record = (struct kw_event){ .start = MAX(open->since, context->start_ns),
					     .end = context->now_ns,
					     .row = NO_ID,
					     .class = CLASS_TASK,
					     .state = STATE_ASLEEP };
		identity_from_slot(&record->who, &context->probes.tasks[open->slot]);
		detail->cause = open->cause;
		if (record->who.id.start_ns && record->who.id.pid != getpid() &&
		    record->end - record->start >= context->query->sleeps_min_ns)
			reorder_push(&events->records, record->end, record, size);
	}
}

static void add_event(struct events_state *events, const struct kw_event *record)
{
	const struct collect_context *context = events->context;
	uint64_t wall_ns = wall_clock_at(&context->clock, record->start);
	struct trace_event event = { .row = row_blank(CLASS_NONE),
				     .start_ns = record->start,
				     .end_ns = record->end,
				     .wall_ns = wall_ns - wall_ns % NS_PER_US,
				     .has_latency = record->waited,
				     .latency_ns = MAX(record->waited, 1) - 1 };
	struct task_label label = { .who = record->who };
	struct label_text text;

	events->batch = events->batch ?: events_new();
	if (record->class == CLASS_NONE) {
		event.lost = record->self;
	} else if (record->class == CLASS_TASK) {
		event.row = row_blank(CLASS_TASK);
		event.state = record->state;
		event.self_ns = record->self;
		event.row.cpu = (int)record->row;
		task_label_name(&label, &context->probes, &event.row);
	} else {
		event.row = label_row(&context->probes, record->row, &text);
		event.self_ns = record->self;
	}
	event.row.host = context->window->host;
	if (event.state == STATE_ASLEEP)
		event.row.sleep = sleep_of(context, record, &events->batch->names);
	if (event.state == STATE_WAITING && (context->query->sections & SECTION(BLAME)))
		add_culprits(events, record, &event);
	if (record->kernel_frames)
		add_chain(events, record, &event);
	events_add(&events->batch, &event);
	free(label.cgroup_path);
}

static void close_gap(struct events_state *events)
{
	struct kw_event gap = { .start = events->gap_end_ns,
				.end = events->gap_end_ns,
				.self = events->gap_count };

	if (events->gap_count)
		add_event(events, &gap);
	events->gap_count = 0;
}

static bool batch_is_full(const struct events_state *events, struct snapshot_size room)
{
	const struct events *batch = events->batch ?: &(struct events){ 0 };

	return batch->count >= room.entries || batch->bytes >= room.bytes;
}

static void add_or_lose(struct events_state *events, const struct kw_event *record,
			struct snapshot_size room)
{
	uint64_t *lost = events->context->window->lost;
	uint64_t count = record->class == CLASS_NONE ? record->self : 1;

	if (record->class == CLASS_NONE || batch_is_full(events, room)) {
		events->gap_end_ns = MAX(record->end, events->latest_ns);
		events->gap_count += count;
		lost[LOSS_EVENTS] += count;
	} else {
		close_gap(events);
		lost[LOSS_LATE] += record->end < events->latest_ns;
		events->latest_ns = MAX(events->latest_ns, record->end);
		add_event(events, record);
	}
}

/* How much more the queue may take. */
static struct snapshot_size room_in_queue(const struct collect_context *context)
{
	size_t entries = context->probes.config.events.max, bytes = budget_share();
	size_t queued_entries = context->queue.batched_entries;
	size_t queued_bytes = context->queue.batched_bytes;

	return (struct snapshot_size){ entries - MIN(entries, queued_entries),
				       bytes - MIN(bytes, queued_bytes) };
}

/* Records leave the reorder buffer early if it is over its limit. A gap waits for room. */
static void fill_batch(struct events_state *events, uint64_t until_ns, struct snapshot_size room)
{
	const struct collect_context *context = events->context;

	for (;;) {
		bool early = !context->is_last &&
			     reorder_pending(&events->records) > context->probes.config.events.max;
		autofree struct kw_event *record =
			reorder_pop(&events->records, early ? UINT64_MAX : until_ns).record;

		if (!record)
			break;
		if (!is_skipped(context, record))
			add_or_lose(events, record, room);
	}
	if (context->is_last || !batch_is_full(events, room))
		close_gap(events);
}

/* What the ring dropped before the measurement began is no loss. */
static void collector_scan(void *state)
{
	struct events_state *events = state;

	if (!events->context->start_ns)
		events->dropped = SUM_OVER_CPUS(&events->context->probes, cpus, dropped);
}

static void collector_collect(void *state)
{
	struct events_state *events = state;
	struct collect_context *context = events->context;
	uint64_t until_ns = context->now_ns - (context->pass == PASS_EDGE ? 0 : REORDER_NS);

	if (!context->start_ns)
		return;
	if (context->is_last && (context->query->states & STATE(ASLEEP)))
		push_open_sleeps(events);
	read_ring(events);
	if (context->query->chain_depth) {
		stack_service_follow_cpus(&context->stacks, false);
		stack_reader_begin(&events->stacks);
	}
	fill_batch(events, until_ns, room_in_queue(context));
	if (context->query->chain_depth) {
		stack_reader_end(&events->stacks, until_ns);
		stack_reader_clear_cache(&events->stacks);
	}
	if (events->batch)
		window_queue_put_batch(&context->queue, events_batch(events->batch));
	events->batch = NULL;
	context->is_busy |= reorder_pending(&events->records) >
			    context->probes.config.events.max / BUSY_DIVISOR;
}

/* A batch has no losses of its own, so the next window takes those of symbolizing. */
static void collector_symbolize(void *state, struct snapshot *snapshot)
{
	struct events_state *events = state;

	if (snapshot->events) {
		symbolize_events(snapshot->events, events->stacks.files.options,
				 events->symbol_losses);
		events->stacks.symbolized_ns = snapshot->events->at->end_ns;
	} else {
		snapshot_add_losses(snapshot, events->symbol_losses);
		snapshot_free(events->symbol_losses);
		events->symbol_losses = snapshot_new();
		events->stacks.symbolized_ns = snapshot->end_ns;
	}
}

static void collector_close(void *state)
{
	struct events_state *events = state;

	ring_buffer__free(events->ring);
	reorder_release(&events->records);
	stack_reader_close(&events->stacks);
	snapshot_free(events->symbol_losses);
}

const struct collector_ops events_collector = {
	.open = collector_open,
	.scan = collector_scan,
	.collect = collector_collect,
	.symbolize = collector_symbolize,
	.close = collector_close,
};

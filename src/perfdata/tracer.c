#include "model/snapshot.h"
#include "perfdata/trace.h"
#include "symbols/symbolize.h"

#define WORK_ITEMS CLASS_BIT(CLASS_WORKQUEUE)
#define SOFTIRQS CLASS_BIT(CLASS_SOFTIRQ)

#define NEEDED_FIELDS (PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW)
#define WAKEUPS (ROLE_BIT(ROLE_WAKING) | ROLE_BIT(ROLE_WAKEUP))
#define ENQUEUES (ROLE_BIT(ROLE_WORK_QUEUE) | ROLE_BIT(ROLE_WORK_ACTIVATE))
#define NEVER_IN_IRQ                                                                               \
	(ROLE_BIT(ROLE_SOFTIRQ_ENTRY) | ROLE_BIT(ROLE_SOFTIRQ_EXIT) | ROLE_BIT(ROLE_WORK_START) |  \
	 ROLE_BIT(ROLE_WORK_END) | ROLE_BIT(ROLE_SWITCH))

/* What each tracepoint measures, if the file also has its partner. */
static const struct {
	enum role partner;
	unsigned int runtime;
	unsigned int latency;
} measures[] = {
	[ROLE_IRQ_ENTRY] = { .partner = ROLE_IRQ_EXIT },
	[ROLE_IRQ_EXIT] = { ROLE_IRQ_ENTRY, .runtime = CLASS_BIT(CLASS_IRQ) },
	[ROLE_VECTOR_ENTRY] = { .partner = ROLE_VECTOR_EXIT },
	[ROLE_VECTOR_EXIT] = { ROLE_VECTOR_ENTRY, .runtime = CLASS_BIT(CLASS_IRQ) },
	[ROLE_SOFTIRQ_RAISE] = { ROLE_SOFTIRQ_ENTRY, .latency = SOFTIRQS },
	[ROLE_SOFTIRQ_ENTRY] = { .partner = ROLE_SOFTIRQ_ENTRY },
	[ROLE_SOFTIRQ_EXIT] = { ROLE_SOFTIRQ_ENTRY, .runtime = SOFTIRQS },
	[ROLE_WORK_QUEUE] = { ROLE_WORK_START, .latency = WORK_ITEMS },
	[ROLE_WORK_ACTIVATE] = { ROLE_WORK_START, .latency = WORK_ITEMS },
	[ROLE_WORK_START] = { .partner = ROLE_WORK_START },
	[ROLE_WORK_END] = { ROLE_WORK_START, .runtime = WORK_ITEMS },
	[ROLE_SWITCH] = { ROLE_SWITCH, .runtime = TASKS, .latency = TASKS },
	[ROLE_WAKING] = { .partner = ROLE_SWITCH },
	[ROLE_WAKEUP] = { .partner = ROLE_SWITCH },
	[ROLE_WAKEUP_NEW] = { .partner = ROLE_SWITCH },
	[ROLE_MIGRATE] = { .partner = ROLE_SWITCH },
};

/* Pairing needs every occurrence of a tracepoint, so only events with a period of 1 are used. */
static unsigned int claim_tracepoints(struct header *header)
{
	unsigned int roles = 0;

	for (size_t i = 0; i < header->attrs.count; i++) {
		const struct perf_event_attr *perf = &header->attrs.at[i]->perf;
		struct tracepoint *point = tracepoints_find(&header->tracepoints, perf->config);

		if (perf->type == PERF_TYPE_TRACEPOINT && point && !point->taken && !perf->freq &&
		    perf->sample_period == 1 &&
		    (perf->sample_type & NEEDED_FIELDS) == NEEDED_FIELDS) {
			point->taken = true;
			header->attrs.at[i]->tracepoint = point;
			roles |= ROLE_BIT(point->role);
		}
	}
	return roles;
}

/* A file of only some tasks has one side of each switch and of each wait. */
static unsigned int usable_roles(unsigned int roles, bool per_task)
{
	unsigned int usable = 0;

	if (per_task)
		roles &= ~(ROLE_BIT(ROLE_SWITCH) | ENQUEUES | ROLE_BIT(ROLE_SOFTIRQ_RAISE));
	if (roles & ROLE_BIT(ROLE_WORK_QUEUE))
		roles &= ~ROLE_BIT(ROLE_WORK_ACTIVATE);
	if (roles & ROLE_BIT(ROLE_WAKING))
		roles &= ~ROLE_BIT(ROLE_WAKEUP);
	for (enum role role = 0; role < ARRAY_SIZE(measures); role++) {
		if (roles & ROLE_BIT(measures[role].partner))
			usable |= ROLE_BIT(role);
	}
	return roles & usable;
}

static unsigned int missing_inputs_of(const struct header *header, unsigned int roles,
				      unsigned int timed)
{
	bool has_vectors = strstr(header->arch, "86") && (timed & CLASS_BIT(CLASS_IRQ));

	return !(timed & TASKS) << MISSING_SWITCHES | !(roles & WAKEUPS) << MISSING_WAKEUPS |
	       !(timed & CLASS_BIT(CLASS_IRQ)) << MISSING_IRQS |
	       !(timed & SOFTIRQS) << MISSING_SOFTIRQS |
	       (has_vectors && !(roles & ROLE_BIT(ROLE_VECTOR_EXIT))) << MISSING_VECTORS |
	       !(roles & ROLE_BIT(ROLE_WORK_QUEUE)) << MISSING_QUEUEING |
	       header->per_task << MISSING_OTHER_TASKS |
	       (header->nr_cpus && header->nr_cpus < header->online_cpus) << MISSING_OTHER_CPUS;
}

/* A sleep ends with a wakeup, on any CPU. Only the call chain of its switch says what it is for. */
static void offer_sleeps(const struct header *header, struct measured *available)
{
	if (!(available->runtime & TASKS) || measured_is_missing(available, MISSING_WAKEUPS) ||
	    measured_is_missing(available, MISSING_OTHER_CPUS))
		return;
	available->sleeps = true;
	available->states = STATES_ALL;
	pointers_for_each(attr, header->attrs.at, header->attrs.count) {
		if (attr->tracepoint && attr->tracepoint->role == ROLE_SWITCH &&
		    !attr_has_chains(attr))
			available->missing |= MISSING_BIT(MISSING_CALLS);
	}
}

struct measured trace_pick_events(struct header *header)
{
	unsigned int roles = usable_roles(claim_tracepoints(header), header->per_task);
	struct measured available = { 0 };

	pointers_for_each(attr, header->attrs.at, header->attrs.count) {
		if (attr->tracepoint && !(roles & ROLE_BIT(attr->tracepoint->role)))
			attr->tracepoint = NULL;
		if (attr->tracepoint) {
			available.runtime |= measures[attr->tracepoint->role].runtime;
			available.latency |= measures[attr->tracepoint->role].latency;
		}
	}
	available.events = available.runtime;
	available.missing = available.runtime | available.latency
				    ? missing_inputs_of(header, roles, available.runtime)
				    : 0;
	offer_sleeps(header, &available);
	return available;
}

static void open_window(struct trace *trace, struct snapshot *window)
{
	const struct query *query = trace->query;
	uint64_t min_ns = query->blame_min_is_chosen ? query->blame_min_ns : DEFAULT_BLAME_MIN_NS;

	trace->window = window;
	trace->blame_compact_at = 0;
	measured_add(&window->measured, &trace->available);
	if ((query->sections & SECTION(BLAME)) && (trace->wanted.latency & TASKS))
		window->blame = blame_like(&(struct blame){ .min_ns = min_ns });
}

static void add_owner(struct trace *trace, enum row_class class, const char *name)
{
	struct row row = row_blank(class);

	row.name = name;
	*array_push(trace->owners, trace->nr_owners) = row;
}

struct trace *trace_new(const struct header *header, const struct measured *available,
			struct perf_sideband *sideband, const struct query *query, size_t row_limit,
			struct snapshot *window)
{
	struct trace *trace = mem_alloc(1, sizeof(*trace));
	/* With --overwrite, each CPU's records begin at a different time. */
	bool overwrites = header->attrs.at[0]->perf.write_backward;

	trace->query = query;
	trace->row_limit = row_limit ?: DEFAULT_ROW_LIMIT;
	trace->sideband = sideband;
	trace->available = *available;
	/* Every sleep and every run would double the size of a converted file. */
	trace->available.states = query->optional ? 0 : available->states;
	if (query->timeline && (available->runtime & TASKS))
		trace->available.states |= STATE(RUNNING) | STATE(WAITING);
	trace->wanted = trace->available;
	measured_project(&trace->wanted, query);
	trace->times_sleeps = trace->wanted.sleeps ||
			      (trace->wanted.states & available->states & ~STATE(WAITING));
	trace->start_ns = window->start_ns;
	open_window(trace, window);
	trace->splits_waits = window->blame || (trace->wanted.events & TASKS);
	add_owner(trace, CLASS_UNKNOWN, ROW_UNKNOWN);
	add_owner(trace, CLASS_IDLE, class_name(CLASS_IDLE));
	for (size_t cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (header->cpus[cpu]) {
			trace_cpu(trace, cpu)->untraced = overwrites;
			trace->untraced_cpus += overwrites;
		}
	}
	return trace;
}

/* An exit after a gap in the records need not belong to an entry before it. */
static void forget_open_runs(struct trace *trace, struct trace_cpu *cpu)
{
	uint64_t unpaired = cpu->ledger.lost[KW_LOSS_UNPAIRED];

	if (cpu->current)
		cpu->current->item.frame.start = 0;
	trace_forget_current(trace, cpu);
	ledger_drop_stale_irq(&cpu->ledger);
	ledger_drop_stale_softirq(&cpu->ledger);
	cpu->ledger.lost[KW_LOSS_UNPAIRED] = unpaired;
	cpu->bh_item.frame.start = 0;
	memset(cpu->raised, 0, sizeof(cpu->raised));
}

static void stop_ended_cpus(struct trace *trace, uint64_t time)
{
	trace->traced_until = UINT64_MAX;
	pointers_for_each(cpu, trace->cpus, trace->cpus_end) {
		if (!cpu || cpu->untraced)
			continue;
		if (cpu->traced_until >= time) {
			trace->traced_until = MIN(trace->traced_until, cpu->traced_until);
			continue;
		}
		trace_charge(trace, cpu, cpu->traced_until);
		forget_open_runs(trace, cpu);
		cpu->untraced = true;
		trace->untraced_cpus++;
	}
}

void trace_set_cpu_end(struct trace *trace, size_t cpu, uint64_t time)
{
	trace_cpu(trace, cpu)->traced_until = time;
	trace->traced_until = MIN(trace->traced_until, time);
}

static void start_cpu(struct trace *trace, struct trace_cpu *cpu, uint64_t time)
{
	trace_charge(trace, cpu, time);
	cpu->seen_ns = cpu->now;
	cpu->untraced = false;
	trace->untraced_cpus--;
	trace->gap_ns = MAX(trace->gap_ns, time);
	trace->traced_until = MIN(trace->traced_until, cpu->traced_until);
}

/* Without sched_switch, only work items need to know the current task. */
static void advance(struct trace *trace, struct trace_cpu *cpu, enum role role, int tid)
{
	const struct sample *sample = trace->sample;

	trace->foreign_ids |= sample->tid >= 0 && sample->tid != tid;
	if (sample->time > trace->traced_until)
		stop_ended_cpus(trace, sample->time);
	if (cpu->untraced)
		start_cpu(trace, cpu, sample->time);
	if (sample->time < cpu->now)
		ledger_lose(&cpu->ledger, KW_LOSS_NEGATIVE);
	if ((trace->available.runtime & TASKS) || role == ROLE_WORK_START || role == ROLE_WORK_END)
		trace_sync_current(trace, cpu, tid);
	cpu->has_events = true;
	if (ROLE_BIT(role) & NEVER_IN_IRQ)
		ledger_drop_stale_irq(&cpu->ledger);
	trace_charge(trace, cpu, sample->time);
	cpu->seen_ns = MAX(cpu->seen_ns, cpu->now);
}

static void dispatch(struct trace *trace, const struct trace_record *event)
{
	enum role role = event->point->role;

	if (role <= ROLE_VECTOR_EXIT)
		trace_irq(trace, event);
	else if (role <= ROLE_SOFTIRQ_EXIT)
		trace_softirq(trace, event);
	else if (role <= ROLE_WORK_END)
		trace_work_item(trace, event);
	else if (role == ROLE_SWITCH)
		trace_switch(trace, event);
	else if (role != ROLE_MIGRATE)
		trace_wakeup(trace, event);
	else
		trace_migrate(trace, event);
	event->cpu->just_woke = role == ROLE_WAKING ? (int)event->subject : 0;
}

void trace_add_sample(struct trace *trace, const struct sample *sample)
{
	const struct field *fields = sample->attr->tracepoint->fields;
	char name[FIELD_TEXT_SIZE], next_name[FIELD_TEXT_SIZE];
	struct bytes raw = bytes_of(sample->raw.at, sample->raw.left);
	int tid = (int)field_number(&fields[FIELD_CURRENT], &raw);
	struct trace_record event = {
		.point = sample->attr->tracepoint,
		.cpu = trace_cpu(trace, sample->cpu),
		.subject = field_number(&fields[FIELD_SUBJECT], &raw),
		.value = field_number(&fields[FIELD_VALUE], &raw),
		.next = (int)field_number(&fields[FIELD_NEXT], &raw),
		.name = field_text(&fields[FIELD_NAME], &raw, name),
		.next_name = field_text(&fields[FIELD_NEXT_NAME], &raw, next_name),
	};

	if (!event.cpu || raw.overrun) {
		trace->window->lost[LOSS_BAD_RECORDS]++;
		return;
	}
	trace->sample = sample;
	advance(trace, event.cpu, event.point->role, tid);
	event.now = trace_instant(event.cpu);
	dispatch(trace, &event);
}

void trace_thread_changed(struct trace *trace, const struct thread *thread, bool is_new,
			  uint64_t time)
{
	struct trace_task *task = trace_find_task(trace, thread->id.tid);

	if (!task || trace->foreign_ids)
		return;
	if (is_new) {
		if (task->cpu) {
			trace_charge(trace, task->cpu, time);
			trace_owner_changes(trace, task->cpu);
			trace_phase_arrives(trace, task, task->cpu);
		}
		task->row.exited = true;
		trace_task_emit(trace, task);
		task->row.exited = false;
		task->row.slices = task->cpu && task->cpu->watched;
		task->owner = 0;
	}
	trace_task_identify(trace, task, thread, NULL);
}

void trace_records_lost(struct trace *trace, int cpu, uint64_t time, uint64_t count)
{
	trace->gap_ns = MAX(trace->gap_ns, time);
	if (cpu < 0 || cpu >= MAX_CPUS || !trace->cpus[cpu])
		return;
	forget_open_runs(trace, trace->cpus[cpu]);
	trace_mark_gap(trace, trace->cpus[cpu], time, count);
}

void trace_set_span_start(struct trace *trace, uint64_t time)
{
	trace->span_start_ns = time;
}

struct events *trace_take_events(struct trace *trace, size_t min)
{
	struct events *events = trace->events;
	uint64_t *lost = &trace->window->lost[LOSS_FILES], before = *lost;

	if (!events || events->count < min)
		return NULL;
	trace_settle_latencies(trace);
	trace->events = NULL;
	symbolize_events(
		events,
		(struct resolve_options){ .by_frame_pointer = trace->sideband->by_frame_pointer },
		trace->window);
	/* Every batch counts the same missing files again. */
	*lost = MAX(before, *lost - before);
	return events;
}

void trace_end_window(struct trace *trace, struct snapshot *next)
{
	stop_ended_cpus(trace, trace->window->end_ns - 1);
	trace_emit(trace);
	open_window(trace, next);
}

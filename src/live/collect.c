#include "live/collect.h"

#include "live/loader/plan.h"
#include "live/tables/tallies.h"
#include "system/cgroups.h"
#include "system/machine.h"
#include "system/memory.h"

/* A scan that takes longer than this was preempted, so its parts are from different times. */
#define SCAN_BASE_NS (200 * NS_PER_US)
#define SCAN_SLOT_NS 20
#define SCAN_CPU_NS 1000
#define SCAN_TRIES 4

/* A lost switch event can make the ledger name the wrong task for at most this long. */
#define STALE_SLICE_NS (2 * NS_PER_MS)

#define IDLE_PAUSE_NS (100 * NS_PER_MS)
#define BUSY_PAUSE_NS (20 * NS_PER_MS)
#define FULL_PASS_EVERY_NS (30 * NS_PER_S) /* before a 32-bit counter can wrap */
#define BUDGET_EVERY_NS NS_PER_S

/* Runs an operation of one collector, if the collector is open and has that operation. */
#define CALL(context, i, operation, ...)                                                           \
	((context)->states[i] && collectors[i]->operation                                          \
		 ? collectors[i]->operation((context)->states[i], ##__VA_ARGS__)                   \
		 : (void)0)

#define CALL_EACH(context, operation, ...)                                                         \
	for (size_t each = 0; each < SECTIONS; each++)                                             \
	CALL(context, each, operation, ##__VA_ARGS__)

static void open_window(struct collect_context *context, uint64_t start_ns)
{
	struct snapshot *window = context->window = snapshot_new();

	window->host = names_add(&window->names, machine_identity()->host);
	window->boot = names_add(&window->names, machine_identity()->boot);
	window->start_ns = start_ns;
	window->wall_ns = wall_clock_at(&context->clock, start_ns);
	window->measured = context->measured;
}

static void follow_clock(struct collect_context *context)
{
	struct wall_clock *clock = &context->clock;

	if (wall_clock_update(clock))
		snapshot_set_clock(context->window,
				   (struct instant){ clock->set_at_ns,
						     wall_clock_at(clock, clock->set_at_ns) });
}

static struct measured what_is_measured(const struct query *query, const struct kw_config *config)
{
	return (struct measured){
		.runtime = query->runtime,
		.latency = query->latency,
		.events = query->events,
		.events_min_ns = query->events_min_ns,
		.states = query->states,
		.sleeps_min_ns = query->states & ~STATE(WAITING) ? query->sleeps_min_ns : 0,
		.sleeps = config->sleeps.sums,
		.steal = query->runtime && machine_is_virtual(config->cpus),
		.stolen = config->steal,
		.cgroups = config->cgroups,
		.users = config->users,
		.ancestors = (query->keys & BY(ANCESTORS)) != 0,
		.queuers = config->queuers,
		.missing = MISSING_IF(config->cgroups && !cgroups_have_v2(), MISSING_CGROUP_V2) |
			   MISSING_IF(query_has_chains(query) && !config->unwind &&
					      !query_is_kernel_only(query),
				      MISSING_CALLERS),
	};
}

static size_t max_rows(const struct kw_config *config)
{
	size_t slots = MAX(config->slot_mask + 1, 1024);

	/* A row with a histogram takes twice the memory, and so does the rest of the process. */
	return config->task_latency ? slots + slots / 2 : 4 * slots;
}

int collect_open(struct collect_context *context, const struct query *query,
		 const struct live_settings *settings)
{
	struct probes *probes = &context->probes;
	int err;

	context->query = query;
	queue_init(&context->queue.queue);
	wall_clock_open(&context->clock);
	task_names_init(&context->task_names, probes);
	probes->settings = settings;
	err = probes_open(probes, query) ?: identities_open(&context->identities, probes, query);
	err = err ?: probes_attach(probes) ?: stack_service_open(&context->stacks, probes, query);
	if (err)
		return err;
	context->queue.keeps_each = query->each_window;
	context->early_filter = *query->filter;
	context->early_filter.container = context->early_filter.pod = NULL;
	context->queue.filter =
		query->keeps_all_tasks || query->follows_wakers ? NULL : &context->early_filter;
	context->queue.max_rows = max_rows(&probes->config);
	context->measured = what_is_measured(query, &probes->config);
	context->ledgers = mem_alloc(probes->config.cpus, sizeof(*context->ledgers));
	context->running_work_ns = mem_alloc(probes->config.rows, sizeof(uint64_t));
	open_window(context, 0);
	for (size_t i = 0; !err && i < SECTIONS; i++)
		err = collectors[i]->open(context, &context->states[i]);
	return err;
}

static const struct ledger_copy *copy_ledger(struct collect_context *context, unsigned int cpu)
{
	const struct probes *probes = &context->probes;

	ledger_copy(&probes->cpus[cpu].ledger, &probes->tasks[cpu], &context->ledgers[cpu]);
	return &context->ledgers[cpu];
}

/* Idle CPUs are left to sleep, unless this kernel has been seen to lose switch events. */
static void sync_stale_cpus(struct collect_context *context)
{
	const struct probes *probes = &context->probes;
	bool loses_switches = SUM_OVER_CPUS(probes, cpus, ledger.lost[KW_LOSS_SWITCH]);

	for (unsigned int cpu = 0; cpu < probes->config.cpus; cpu++) {
		const struct ledger_copy *copy = copy_ledger(context, cpu);
		bool stale = ledger_open_slice(copy, clock_ns(CLOCK_MONOTONIC)) > STALE_SLICE_NS;
		bool surely_idle = copy->slot == cpu && !loses_switches &&
				   kw_once(probes->cpus[cpu].ledger.task);

		if (stale && !surely_idle && !probes->cpus[cpu].unwatched)
			probes_sync_cpu(probes, cpu);
	}
}

/* Copies the ledgers and runs the scans at nearly one instant, which is the window's edge. */
static void scan_edge(struct collect_context *context)
{
	const struct kw_config *config = &context->probes.config;
	uint64_t allowed = SCAN_BASE_NS + (uint64_t)SCAN_SLOT_NS * config->slot_mask +
			   (uint64_t)SCAN_CPU_NS * config->cpus;
	uint64_t began;
	int tries = 0;

	do {
		began = clock_ns(CLOCK_MONOTONIC);
		for (unsigned int cpu = 0; cpu < config->cpus; cpu++)
			copy_ledger(context, cpu);
		context->now_ns = clock_ns(CLOCK_MONOTONIC);
		CALL_EACH(context, scan);
	} while (clock_ns(CLOCK_MONOTONIC) - began > allowed && ++tries < SCAN_TRIES);
}

static void finish_pass(struct collect_context *context)
{
	for (size_t i = 0; i < SECTIONS; i++) {
		CALL(context, i, collect);
		if (context->pass == PASS_EDGE)
			CALL(context, i, end_window);
	}
	if (context->pass == PASS_EDGE)
		CALL_EACH(context, complete_window);
	snapshot_compact(context->window, context->queue.max_rows, context->queue.filter);
	if (context->pass >= PASS_REAP || !plan_has_tasks(&context->probes.config))
		processes_forget(context->identities.processes, context->now_ns);
	if (context->pass >= PASS_FULL)
		context->full_pass_ns = context->now_ns;
}

/* Returns the window that has ended. */
static struct snapshot *pass_edge(struct collect_context *context)
{
	struct snapshot *window = context->window;

	context->pass = PASS_EDGE;
	follow_clock(context);
	identities_poll(&context->identities);
	if (plan_has_tasks(&context->probes.config))
		sync_stale_cpus(context);
	CALL_EACH(context, read);
	scan_edge(context);
	window->end_ns = context->now_ns;
	loss_reader_emit(&context->losses, &context->probes, window);
	finish_pass(context);
	window->left_out_ns = processes_take_left_out(context->identities.processes);
	stack_service_take_losses(&context->stacks, window);
	open_waits_release(&context->waits);
	open_window(context, window->end_ns);
	return window;
}

/*
 * Waits are begun twice: the first time catches those that end before the second reaches them.
 * The first scan of the tables takes page faults. In the edge, it would put milliseconds between
 * the reading of the counts and the window's start.
 */
void collect_begin(struct collect_context *context)
{
	context->pass = PASS_EDGE;
	scan_edge(context);
	open_waits_begin(&context->probes, clock_ns(CLOCK_MONOTONIC));
	snapshot_free(pass_edge(context));
	context->start_ns = context->window->start_ns;
	open_waits_begin(&context->probes, context->start_ns);
}

uint64_t collect_poll(struct collect_context *context)
{
	uint64_t now = context->now_ns = clock_ns(CLOCK_MONOTONIC);

	context->pass = now - context->full_pass_ns > FULL_PASS_EVERY_NS ? PASS_FULL : PASS_DRAIN;
	follow_clock(context);
	if (now - context->budget_update_ns >= BUDGET_EVERY_NS) {
		context->budget_update_ns = now;
		memory_update_budget();
	}
	identities_poll(&context->identities);
	CALL_EACH(context, poll);
	cgroup_reader_sweep(&context->cgroups, &context->probes, now);
	if (context->pass >= PASS_FULL)
		CALL_EACH(context, read);
	if (context->pass >= PASS_REAP)
		CALL_EACH(context, scan);
	context->is_busy = context->pass >= PASS_REAP;
	finish_pass(context);
	return clock_ns(CLOCK_MONOTONIC) + (context->is_busy ? BUSY_PAUSE_NS : IDLE_PAUSE_NS);
}

void collect_end_window(struct collect_context *context, bool last)
{
	context->is_last = last;
	window_queue_put(&context->queue, pass_edge(context), last);
	if (last) {
		CALL_EACH(context, stop);
		hooks_detach(&context->probes.hooks);
	}
}

void collect_symbolize(struct collect_context *context, struct snapshot *snapshot)
{
	CALL_EACH(context, symbolize, snapshot);
	container_names_apply(context->identities.containers, snapshot);
}

void collect_close(struct collect_context *context)
{
	window_queue_release(&context->queue);
	snapshot_free(context->window);
	for (size_t i = 0; i < SECTIONS; i++) {
		CALL(context, i, close);
		free(context->states[i]);
	}
	free(context->ledgers);
	free(context->running_work_ns);
	task_names_release(&context->task_names);
	stack_service_close(&context->stacks);
	identities_close(&context->identities);
	probes_close(&context->probes);
	wall_clock_close(&context->clock);
}

#include "live/harvest.h"

#include "live/collectors/blame_reader.h"
#include "live/collectors/task_reader.h"
#include "live/loader/plan.h"
#include "live/tables/cgroup_reader.h"
#include "live/tables/ledgers.h"
#include "live/tables/loss_reader.h"
#include "live/tables/open_waits.h"
#include "live/tables/row_pool.h"
#include "model/snapshot.h"
#include "system/cgroups.h"
#include "system/machine.h"
#include "system/memory.h"
#include "util/budget.h"
#include "util/mem.h"
#include "util/units.h"

/* A scan that takes longer than this was preempted, and its parts are of different times. */
#define SCAN_BASE_NS (200 * NS_PER_US)
#define SCAN_SLOT_NS 20
#define SCAN_CPU_NS 1000
#define SCAN_TRIES 4

/* A lost switch event can make the ledger name the wrong task for at most this long. */
#define STALE_SLICE_NS (2 * NS_PER_MS)

#define IDLE_PAUSE_NS (100 * NS_PER_MS)
#define STORM_PAUSE_NS (20 * NS_PER_MS)
#define FULL_HARVEST_EVERY_NS (30 * NS_PER_S)
#define BUDGET_EVERY_NS NS_PER_S
#define DEAD_SHARE_TO_HARVEST 16

struct cpu_seen {
	struct ledger_copy ledger;
	uint64_t parts[CPU_PARTS];
	uint64_t stolen_ns;
	struct cpu_stat stat;
	bool was_online;
};

struct harvester {
	const struct probes *probes;
	struct sampler *sampler;
	struct wall_clock *clock;
	const struct filter *filter; /* for rows; or NULL */
	struct measured measured;
	bool tasks_by_cpu;
	struct work_reader work;
	struct row_pool row_pool;
	struct cgroup_sweeper cgroups;
	struct task_reader tasks;
	struct blame_reader blame;
	struct cpu_seen *cpus;
	struct loss_reader losses;
	uint64_t retired;
	uint64_t last_full_ns;
	uint64_t budget_ns;
	struct snapshot *window;
};

static void open_window(struct harvester *harvester, uint64_t start_ns)
{
	struct snapshot *window = snapshot_new();

	window->host = names_add(&window->names, machine_identity()->host);
	window->boot = names_add(&window->names, machine_identity()->boot);
	window->start_ns = start_ns;
	window->wall_ns = wall_clock_at(harvester->clock, start_ns);
	window->measured = harvester->measured;
	harvester->window = window;
}

static void follow_clock(struct harvester *harvester)
{
	const struct wall_clock *clock = harvester->clock;

	if (wall_clock_update(harvester->clock))
		snapshot_set_clock(harvester->window,
				   (struct instant){ clock->set_at_ns,
						     wall_clock_at(clock, clock->set_at_ns) });
}

struct harvester *harvester_new(const struct probes *probes, struct sampler *sampler,
				struct wall_clock *clock, const struct query *query)
{
	struct harvester *harvester = mem_alloc(1, sizeof(*harvester));
	unsigned int cpus = probes->config.cpus;
	bool tasks = (query->runtime | query->latency) & CLASS_BIT(CLASS_TASK);

	harvester->probes = probes;
	harvester->sampler = sampler;
	harvester->clock = clock;
	harvester->filter = query->keeps_all_tasks ? NULL : query->filter;
	harvester->measured.runtime = query->runtime;
	harvester->measured.latency = query->latency;
	harvester->measured.events = query->events;
	harvester->measured.events_min_ns = query->events_min_ns;
	harvester->measured.cgroups = (query->keys & BY(CGROUP));
	harvester->measured.missing = (query->keys & BY(CGROUP)) && !cgroups_have_v2()
					      ? MISSING_BIT(MISSING_CGROUP_V2)
					      : 0;
	harvester->measured.queuers = probes->config.queuers;
	harvester->measured.steal = query->runtime && machine_is_virtual(cpus);
	harvester->measured.stolen = probes->config.steal;
	harvester->tasks_by_cpu = query->tasks_by_cpu;
	harvester->cpus = mem_alloc(cpus, sizeof(*harvester->cpus));
	work_reader_init(&harvester->work, probes);
	row_pool_init(&harvester->row_pool, probes);
	task_reader_init(&harvester->tasks, probes, tasks && !query->tasks_by_cpu);
	blame_reader_init(&harvester->blame, probes);
	open_window(harvester, 0);
	return harvester;
}

size_t harvester_max_rows(const struct harvester *harvester)
{
	const struct kw_config *config = &harvester->probes->config;
	size_t slots = MAX(config->slot_mask + 1, 1024);

	/* A row with a histogram takes twice the memory, and so does the rest of the process. */
	return config->task_latency ? slots + slots / 2 : 4 * slots;
}

static const struct ledger_copy *copy_ledger(struct harvester *harvester, unsigned int cpu)
{
	const struct probes *probes = harvester->probes;

	ledger_copy(&probes->cpus[cpu].ledger, &probes->tasks[cpu], &harvester->cpus[cpu].ledger);
	return &harvester->cpus[cpu].ledger;
}

/* Idle CPUs are left to sleep, unless this kernel has been seen to lose switch events. */
static void sync_stale_cpus(struct harvester *harvester)
{
	bool loses_switches = loss_reader_any_switch(harvester->probes);

	for (unsigned int cpu = 0; cpu < harvester->probes->config.cpus; cpu++) {
		const struct kw_cpu *live = &harvester->probes->cpus[cpu];
		const struct ledger_copy *copy = copy_ledger(harvester, cpu);
		bool stale = ledger_open_slice(copy, clock_ns(CLOCK_MONOTONIC)) > STALE_SLICE_NS;
		bool doubtful = copy->slot != cpu || loses_switches || !kw_once(live->ledger.task);

		if (stale && doubtful && !live->unwatched)
			probes_sync_cpu(harvester->probes, cpu);
	}
}

/* Takes the ledgers and the slots as nearly at one instant as it can, and returns that instant. */
static uint64_t scan(struct harvester *harvester)
{
	const struct kw_config *config = &harvester->probes->config;
	uint64_t allowed = SCAN_BASE_NS + (uint64_t)SCAN_SLOT_NS * config->slot_mask +
			   (uint64_t)SCAN_CPU_NS * config->cpus;
	uint64_t began, now;
	int tries = 0;

	do {
		began = clock_ns(CLOCK_MONOTONIC);
		for (unsigned int cpu = 0; cpu < config->cpus; cpu++)
			copy_ledger(harvester, cpu);
		now = clock_ns(CLOCK_MONOTONIC);
		task_reader_scan(&harvester->tasks, false);
	} while (clock_ns(CLOCK_MONOTONIC) - began > allowed && ++tries < SCAN_TRIES);
	for (unsigned int cpu = 0; cpu < config->cpus; cpu++) {
		const struct ledger_copy *copy = &harvester->cpus[cpu].ledger;

		if (!harvester->probes->cpus[cpu].unwatched)
			task_reader_set_running(&harvester->tasks, copy->slot,
						ledger_running_total(copy, now));
	}
	return now;
}

static void add_cpu(struct harvester *harvester, unsigned int cpu, bool online,
		    const struct cpu_stat *stat)
{
	struct snapshot *window = harvester->window;
	struct cpu_seen *seen = &harvester->cpus[cpu];
	struct cpu_time time = { .cpu = (int)cpu };

	if (window->measured.runtime)
		ledger_split(&seen->ledger, cpu, window->end_ns, seen->parts, time.parts);
	time.stolen_ns = MIN(kw_once(harvester->probes->cpus[cpu].stolen) - seen->stolen_ns,
			     time.parts[PART_TASK]);
	seen->stolen_ns += time.stolen_ns;
	if (stat->online && seen->stat.online)
		time.steal_ns = MAX(stat->steal_ns, seen->stat.steal_ns) - seen->stat.steal_ns;
	if ((online || seen->was_online || time.parts[PART_TASK]) &&
	    !harvester->probes->cpus[cpu].unwatched) {
		*snapshot_cpu(window, NULL, time.cpu) = time;
		if (harvester->tasks_by_cpu && (window->measured.runtime & CLASS_BIT(CLASS_TASK)))
			tasks_add_cpu_sum(window, &time, NULL);
	}
	seen->stat = *stat;
	seen->was_online = online;
}

static void add_cpus(struct harvester *harvester)
{
	unsigned int cpus = harvester->probes->config.cpus;
	autofree struct cpu_stat *stats = mem_alloc(cpus, sizeof(*stats));
	struct ids online = { 0 };

	machine_online_cpus(&online);
	if (harvester->measured.steal)
		machine_cpu_stats(stats, cpus);
	for (unsigned int cpu = 0; cpu < cpus; cpu++)
		add_cpu(harvester, cpu, ids_allow(&online, (int)cpu), &stats[cpu]);
	ids_free(&online);
}

/* Returns whether the table of pairs is filling fast. */
static bool drain_blame(struct harvester *harvester)
{
	bool busy = harvester->probes->config.blame.pairs &&
		    blame_reader_drain(&harvester->blame, harvester->window);

	snapshot_compact(harvester->window, harvester_max_rows(harvester), harvester->filter);
	return busy;
}

static void add_wait_of_cpu(struct snapshot *window, const struct kw_open_wait *wait)
{
	struct row row = row_blank(CLASS_TASK);

	row.cpu = (int)wait->cpu;
	row.waiting_ns = window->end_ns - wait->since;
	snapshot_add_row(window, &row);
}

/* After blame's pairs are drained, so that no wait is in both. */
static void add_open_waits(struct harvester *harvester)
{
	struct snapshot *window = harvester->window;
	size_t count = 0;
	autofree struct kw_open_wait *waits =
		open_waits_list(harvester->probes, window->end_ns, &count);

	for (const struct kw_open_wait *wait = waits; wait < waits + count; wait++) {
		if (!harvester->tasks_by_cpu)
			task_reader_set_waiting(&harvester->tasks, wait->slot,
						window->end_ns - wait->since);
		else if (wait->cpu != UNKNOWN_CPU)
			add_wait_of_cpu(window, wait);
		if (window->blame)
			blame_reader_add_open_wait(&harvester->blame, window, wait);
	}
}

static void emit_rows(struct harvester *harvester)
{
	task_reader_emit(&harvester->tasks, harvester->window, &harvester->work);
	work_reader_emit(&harvester->work, harvester->window);
	snapshot_compact(harvester->window, harvester_max_rows(harvester), harvester->filter);
}

struct snapshot *harvester_cut(struct harvester *harvester)
{
	struct snapshot *window = harvester->window;

	follow_clock(harvester);
	if (plan_has_tasks(&harvester->probes->config))
		sync_stale_cpus(harvester);
	work_reader_read(&harvester->work);
	window->end_ns = scan(harvester);
	if (harvester->sampler)
		sampler_cut(harvester->sampler, window);
	loss_reader_emit(&harvester->losses, harvester->probes, window);
	drain_blame(harvester);
	if (harvester->probes->config.task_latency && window->start_ns)
		add_open_waits(harvester);
	emit_rows(harvester);
	add_cpus(harvester);
	row_pool_sweep(&harvester->row_pool, &harvester->work, window->end_ns);
	harvester->last_full_ns = window->end_ns;
	open_window(harvester, window->end_ns);
	return window;
}

/* The first pass over the tasks is for a wait that ends before the second has reached it. */
const struct snapshot *harvester_begin(struct harvester *harvester)
{
	open_waits_begin(harvester->probes, clock_ns(CLOCK_MONOTONIC));
	snapshot_free(harvester_cut(harvester));
	open_waits_begin(harvester->probes, harvester->window->start_ns);
	return harvester->window;
}

struct blame_reader *harvester_culprits(struct harvester *harvester)
{
	return &harvester->blame;
}

uint64_t harvester_poll(struct harvester *harvester)
{
	const struct probes *probes = harvester->probes;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	bool full = now - harvester->last_full_ns > FULL_HARVEST_EVERY_NS ||
		    row_pool_is_due(&harvester->row_pool, now);
	uint64_t retired = 0;

	follow_clock(harvester);
	if (now - harvester->budget_ns >= BUDGET_EVERY_NS) {
		harvester->budget_ns = now;
		memory_update_budget();
	}
	if (harvester->sampler)
		sampler_drain(harvester->sampler,
			      budget_share() - MIN(snapshot_size(harvester->window).bytes,
						   budget_share() / 2));
	cgroup_reader_sweep(&harvester->cgroups, probes, now);
	for (unsigned int cpu = 0; cpu < probes->config.cpus; cpu++)
		retired += kw_once(probes->cpus[cpu].retired);
	if (!full &&
	    retired - harvester->retired <= probes->config.slot_mask / DEAD_SHARE_TO_HARVEST)
		return drain_blame(harvester) ? STORM_PAUSE_NS : IDLE_PAUSE_NS;
	harvester->retired = retired;
	if (full) {
		harvester->last_full_ns = now;
		work_reader_read(&harvester->work);
	}
	task_reader_scan(&harvester->tasks, !full);
	drain_blame(harvester);
	emit_rows(harvester);
	if (full)
		row_pool_sweep(&harvester->row_pool, &harvester->work, now);
	return STORM_PAUSE_NS;
}

void harvester_free(struct harvester *harvester)
{
	if (!harvester)
		return;
	work_reader_release(&harvester->work);
	row_pool_release(&harvester->row_pool);
	task_reader_release(&harvester->tasks);
	blame_reader_release(&harvester->blame);
	snapshot_free(harvester->window);
	free(harvester->cpus);
	free(harvester);
}

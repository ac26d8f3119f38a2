#include "live/loader/plan.h"

#include "live/loader/bpf_log.h"
#include "live/loader/kernel_types.h"
#include "live/loader/self_induced.h"
#include "live/loader/targets.h"
#include "live/stacks/unwinder.h"
#include "shared/events.h"
#include "shared/sleeps.h"
#include "shared/unwind_rules.h"
#include "system/cgroups.h"
#include "system/machine.h"
#include "util/mem.h"
#include "util/units.h"

#include <unistd.h>

/* An exited task keeps its slot until the collector frees it, and more CPUs fork faster. */
#define MIN_SLOTS 16384
#define MAX_SLOTS (1U << 20) /* see KW_TABLES */
#define SLOTS_PER_THREAD 3
#define SLOTS_PER_CPU 256
#define SLOTS_PER_HIST 4
#define MAX_HISTS 32768 /* a slot has 16 bits for its histogram's index */

/* A process takes about 250 bytes, and the ring is read every 100 ms. */
#define MIN_PROCESS_RING_BYTES (1L << 20)
#define PROCESS_RING_BYTES_PER_CPU (64L << 10)
#define CMDLINE_RING_FACTOR 8

#define SLOTS_PER_CGROUP 4
#define MIN_CGROUP_NAMES 1024

#define MIN_ROWS 768
#define MAX_ROWS (1U << 18)
#define ROWS_PER_CPU 48
#define QUEUER_ROW_FACTOR 4
#define INDEX_ENTRIES_PER_ROW 4

#define MIN_ENQUEUE_RECORDS 16384
#define ENQUEUE_RECORDS_PER_CPU 256

#define MIN_PAIRS 32768
#define PAIRS_PER_CPU 1024

#define MIN_SLEEP_SUMS 32768
#define SLEEP_SUMS_PER_CPU 4096
#define DEFAULT_WALK_PERCENT 1

#define MIN_STACKS 16384
#define STACKS_PER_CPU 512
#define WORDS_PER_STACK 48
#define WORDS_PER_LEAF 2 /* a native frame, and that of a runtime */
#define INDEX_ENTRIES_PER_STACK 4
#define CACHED_RULES_PER_CPU 4096
#define DEFAULT_MAX_STACK 127

/* With a --min under this, most events of a busy machine may be traced. */
#define RARE_EVENTS_MIN_NS (100 * NS_PER_US)
#define RARE_EVENTS 4096
#define RARE_EVENTS_PER_CPU 128
#define MANY_EVENTS 131072
#define RING_RECORD_HEAD 8
#define TRACING_FRAMES 16 /* room for the tracing frames, which are trimmed later */

static unsigned int round_up_pow2(unsigned int min)
{
	unsigned int size = 1;

	while (size < min)
		size *= 2;
	return size;
}

bool plan_has_tasks(const struct kw_config *config)
{
	return config->runtime || config->task_latency || config->sleeps.timed;
}

bool plan_hooks_returns(const struct kw_config *config)
{
	return config->sleeps.stack_states ||
	       ((config->events.states & STATE(ASLEEP)) && config->events.kernel_depth);
}

bool plan_has_latencies(const struct kw_config *config)
{
	return config->softirq_latency || config->work_latency || config->waits_by_cpu;
}

unsigned int plan_slots(const struct kw_config *config)
{
	return config->fixed_slots + config->slot_mask + 1;
}

size_t plan_ring_bytes(const struct kw_event_config *events)
{
	size_t record = RING_RECORD_HEAD + sizeof(struct kw_event) +
			(events->states & STATE(ASLEEP) ? sizeof(struct kw_sleep_detail) : 0) +
			(events->kernel_depth + events->user_depth) * sizeof(__u64);

	return MAX(round_up_pow2(MIN(record * events->max, INT_MAX / 2)), (size_t)getpagesize());
}

static void size_tables(struct kw_config *config, const struct limits *limits)
{
	unsigned int online = sysconf(_SC_NPROCESSORS_ONLN);
	unsigned int slots = MAX(SLOTS_PER_THREAD * machine_threads(), SLOTS_PER_CPU * online);
	unsigned int rows = MIN_ROWS + ROWS_PER_CPU * online;
	unsigned int records =
		limits->queued ?: MAX(MIN_ENQUEUE_RECORDS, ENQUEUE_RECORDS_PER_CPU * online);

	slots = round_up_pow2(MIN(limits->tasks ?: MAX(slots, MIN_SLOTS), MAX_SLOTS));
	rows = MIN(limits->work ?: rows * (config->queuers ? QUEUER_ROW_FACTOR : 1), MAX_ROWS);
	if (plan_has_tasks(config))
		config->slot_mask = slots - 1;
	if (config->task_latency && !config->waits_by_cpu)
		config->hist_mask = MIN(MAX(slots / SLOTS_PER_HIST, 1), MAX_HISTS) - 1;
	if (config->cgroups || config->blame.quotas)
		config->cgroup_mask = MAX(slots / SLOTS_PER_CGROUP, MIN_CGROUP_NAMES) - 1;
	if (config->queues)
		config->enqueue_mask = round_up_pow2(records / KW_ENQUEUE_WAYS) - 1;
	config->rule_cache_mask = round_up_pow2(CACHED_RULES_PER_CPU * online) - 1;
	config->rows = config->cpus * KW_FIXED_ROWS + rows;
	config->row_index_mask = round_up_pow2(rows * INDEX_ENTRIES_PER_ROW) - 1;
}

static struct kw_lengths plan_lengths(const struct kw_config *config)
{
	return (struct kw_lengths){
		.cpus = config->cpus,
		.runtimes = config->runtime ? config->rows : 0,
		.latencies = plan_has_latencies(config) ? config->rows : 0,
		.tasks = plan_slots(config),
		.hists = config->hist_mask + 1,
		.blamers = config->blame.pairs ? config->cpus : 0,
		.victims = config->blame.pairs ? plan_slots(config) : 0,
		.sleepers = config->sleeps.timed ? plan_slots(config) : 0,
		.sleep_sums = 2 * config->sleeps.sums,
	};
}

static unsigned int contexts_wanted(unsigned int classes)
{
	return classes && classes != CLASSES_ALL ? classes : CLASSES_ALL | CLASS_BIT(CLASS_NONE);
}

static struct kw_sampling plan_sampling(const struct query *query,
					const struct live_settings *settings)
{
	unsigned int online = sysconf(_SC_NPROCESSORS_ONLN);
	long max_depth = machine_setting("perf_event_max_stack", DEFAULT_MAX_STACK);
	bool chains = query->sampling.chains;
	struct kw_sampling sampling = {
		.stacks = settings->limits.stacks ?: MAX(MIN_STACKS, STACKS_PER_CPU * online),
		.depth = chains ? MIN(MAX(max_depth, 1), KW_STACK_DEPTH) : 1,
	};

	sampling.words = sampling.stacks * (KW_STACK_HEAD_WORDS +
					    (chains ? WORDS_PER_STACK : WORDS_PER_LEAF)) +
			 KW_STACK_MAX_WORDS;
	sampling.index_mask = round_up_pow2(sampling.stacks * INDEX_ENTRIES_PER_STACK) - 1;
	if (query->sampling.keys & BY(CONTEXT))
		sampling.contexts = contexts_wanted(query->filter->classes);
	return sampling;
}

static bool quotas_are_readable(const struct btf *kernel)
{
	static const char *const fields[][2] = {
		{ "sched_entity", "cfs_rq" },
		{ "sched_entity", "parent" },
		{ "cfs_rq", "rq" },
		{ "cfs_rq", "tg" },
		{ "cfs_rq", "runtime_enabled" },
		{ "cfs_rq", "throttle_count" },
		{ "cfs_rq", "throttled_clock_pelt" },
		{ "cfs_rq", "throttled_clock_pelt_time" },
		{ "rq", "clock_pelt" },
		{ "rq", "lost_idle_time" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (!kernel_has_field(kernel, fields[i][0], fields[i][1]))
			return false;
	}
	return true;
}

/* The scheduler tracks steal time only with CONFIG_PARAVIRT_TIME_ACCOUNTING. */
static bool steal_is_readable(const struct btf *kernel)
{
	return kernel_has_field(kernel, "sched_entity", "cfs_rq") &&
	       kernel_has_field(kernel, "cfs_rq", "rq") &&
	       kernel_has_field(kernel, "rq", "prev_steal_time_rq");
}

/* The kernel side groups culprits, so that a wait counts once per group and has fewer shares. */
static struct kw_blame plan_blame(const struct query *query, const struct live_settings *settings,
				  const struct btf *kernel)
{
	unsigned int online = sysconf(_SC_NPROCESSORS_ONLN);
	unsigned int by = query->by & BY(THREAD) ? 0 : query->by;
	bool quotas = quotas_are_readable(kernel);

	return (struct kw_blame){
		.min_ns = query->blame_min_ns,
		.pairs = round_up_pow2(settings->limits.pairs
					       ?: MAX(MIN_PAIRS, PAIRS_PER_CPU * online)),
		.by = (by & BY(PROCESS) ? BY(PROCESS) : 0) |
		      (by & (BY(COMM) | BY(NAME)) ? BY(COMM) : 0) |
		      (by & BY_CGROUP_KEYS ? BY(CGROUP) : 0) | (by & BY(USER)),
		.quotas = quotas,
		.finds_queues = quotas && !bpf_is_locked_down(),
	};
}

static struct kw_sleeps plan_sleeps(const struct query *query, const struct live_settings *settings)
{
	unsigned int online = sysconf(_SC_NPROCESSORS_ONLN);
	struct kw_sleeps sleeps = {
		.stack_states = query->sections & SECTION(PROFILE)
					? query->sampling.states & STATES_OFF_CPU
					: 0,
		.stack_event =
			query->sampling.states & STATE(RUNNING) ? settings->perf_events.count : 0,
		.walk_price = (__u32)(100 / (settings->walk_percent ?: DEFAULT_WALK_PERCENT)),
	};

	if (query->sections & SECTION(SLEEPS))
		sleeps.sums =
			round_up_pow2(settings->limits.sleeps
					      ?: MAX(MIN_SLEEP_SUMS, SLEEP_SUMS_PER_CPU * online));
	/* An explanation goes on without the stacks that lockdown forbids, and says so. */
	if (query->follows_wakers && bpf_is_locked_down())
		sleeps.stack_states = 0;
	sleeps.wakers = sleeps.stack_states && query->sampling.wakers;
	sleeps.has_causes = sleeps.sums || sleeps.wakers || (query->states & STATE(ASLEEP));
	sleeps.timed = sleeps.has_causes || sleeps.stack_states || (query->states & STATE(RUNNING));
	sleeps.reads_descriptors = sleeps.has_causes && !bpf_is_locked_down();
	sleeps.runtime_locks = sleeps.has_causes && !settings->no_runtimes &&
			       !query->opens_no_files && !query_is_kernel_only(query) &&
			       unwinder_is_possible();
	return sleeps;
}

static struct kw_event_config plan_events(const struct query *query,
					  const struct live_settings *settings)
{
	unsigned int rare = RARE_EVENTS + RARE_EVENTS_PER_CPU * sysconf(_SC_NPROCESSORS_ONLN);
	unsigned int max_depth = MIN(machine_setting("perf_event_max_stack", DEFAULT_MAX_STACK),
				     KW_EVENT_STACK_DEPTH);
	unsigned int depth = MIN(query->chain_depth, max_depth);

	return (struct kw_event_config){
		.min_ns = query->events_min_ns,
		.sleeps_min_ns = query->sleeps_min_ns,
		.classes = query->events,
		.states = query->events & CLASS_BIT(CLASS_TASK) ? event_states(query->states) : 0,
		.max = settings->limits.events
			       ?: query->events_min_ns < RARE_EVENTS_MIN_NS ? MANY_EVENTS
									    : rare,
		.kernel_depth = depth ? MIN(depth + TRACING_FRAMES, max_depth) : 0,
		.user_depth = depth,
		.self_induced = settings->events_are_printed && self_induced_is_possible(),
	};
}

/* Rows that are grouped by something else say nothing of any one process. */
static struct kw_processes plan_processes(const struct query *query)
{
	bool has_ids =
		((query->runtime | query->latency | query->events) & CLASS_BIT(CLASS_TASK)) &&
		(!query->by || (query->by & (BY(THREAD) | BY(PROCESS))));

	return (struct kw_processes){ .followed = has_ids || (query->sampling.keys & BY(THREAD)) ||
						  filter_picks_processes(query->filter) ||
						  (query->keys & BY(CMDLINE)),
				      .cmdlines = (query->keys & BY(CMDLINE)) &&
						  !bpf_is_locked_down() };
}

size_t plan_process_ring_bytes(const struct kw_config *config)
{
	return round_up_pow2(MAX(MIN_PROCESS_RING_BYTES,
				 PROCESS_RING_BYTES_PER_CPU * sysconf(_SC_NPROCESSORS_ONLN)) *
			     (config->processes.cmdlines ? CMDLINE_RING_FACTOR : 1));
}

struct kw_config plan_config(const struct query *query, const struct live_settings *settings,
			     unsigned int cpus, const struct btf *kernel)
{
	bool work = (query->runtime | query->latency) & CLASS_BIT(CLASS_WORKQUEUE);
	struct kw_config config = {
		.cgroup_root = cgroup_id("/"),
		.cpus = cpus,
		.fixed_slots = 2 * cpus,
		.pid_ns = machine_pid_ns(),
		.work_runtime = query->runtime & CLASS_BIT(CLASS_WORKQUEUE),
		.softirq_latency = query->latency & CLASS_BIT(CLASS_SOFTIRQ),
		.work_latency = query->latency & CLASS_BIT(CLASS_WORKQUEUE),
		.task_latency = query->latency & CLASS_BIT(CLASS_TASK),
		.waits_by_cpu = query->tasks_by_cpu,
		.queuers = work && (query->keys & BY(QUEUER)),
		.cgroups = (query->keys & BY(CGROUP)),
		.users = (query->keys & BY(USER)),
		.processes = plan_processes(query),
		.cpu_filter = query->filter->cpus.count,
		.steal = (query->runtime & CLASS_BIT(CLASS_TASK)) && steal_is_readable(kernel) &&
			 machine_is_virtual(cpus),
		.sleeps = plan_sleeps(query, settings),
		.unwind = unwinder_is_wanted(query, settings),
		.page_shift = __builtin_ctz(getpagesize()),
	};

	if (query->events)
		config.events = plan_events(query, settings);
	if (query->sections & SECTION(PROFILE))
		config.sampling = plan_sampling(query, settings);
	if (query->sections & SECTION(BLAME))
		config.blame = plan_blame(query, settings, kernel);
	if ((query->sections & (SECTION(PROFILE) | SECTION(BLAME))) || query->chain_depth ||
	    config.sleeps.timed || config.processes.cmdlines ||
	    filter_picks_processes(query->filter))
		config.targets = targets_plan(query, settings);
	config.runtimes =
		!settings->no_runtimes && !query_is_kernel_only(query) &&
		(query_has_chains(query) ? config.unwind
					 : config.sampling.stacks && unwinder_is_possible());
	config.finds_runtimes = config.runtimes || config.sleeps.runtime_locks;
	config.runtime_lines = (query->sampling.keys & BY(SRCLINE)) || config.sleeps.stack_states ||
			       query->chain_depth;
	/* Queuers, sample contexts, wakers and blame all ask the ledger what is running. */
	config.work_runtime |= config.sampling.contexts || (query->sections & SECTION(BLAME)) ||
			       config.events.self_induced || config.sleeps.has_causes;
	config.runtime = query->runtime || config.queuers || config.work_runtime;
	config.queues = config.work_latency || config.queuers || config.events.self_induced ||
			(work && (query->keys & BY(QUEUE)));
	/* Only PREEMPT_RT keeps a count of disabled softirqs in the task (commit 728b478d2d35). */
	config.softirqs_sleep =
		config.runtime && kernel_has_field(kernel, "task_struct", "softirq_disable_cnt");
	config.hyperv_interrupts = config.runtime && machine_has_hyperv_vectors();
	size_tables(&config, &settings->limits);
	config.lengths = plan_lengths(&config);
	return config;
}

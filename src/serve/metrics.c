#include "serve/metrics.h"

#include "data/blame/blame.h"
#include "data/sleeps/sleeps.h"
#include "data/totals.h"
#include "serve/family.h"
#include "util/hash.h"

#define OTHER "other"

/* Without a minimum, thousands of pairs that cost a few microseconds would use up `max_pairs`. */
#define MIN_PAIR_NS NS_PER_MS

#define LABELS(...) ((struct label_values){ { __VA_ARGS__ } })

enum metric {
	METRIC_CPU,
	METRIC_STEAL,
	METRIC_WORK_CPU,
	METRIC_WORK_RUNTIME,
	METRIC_WORK_LATENCY,
	METRIC_CGROUP_CPU,
	METRIC_CGROUP_INFO,
	METRIC_RUNQUEUE,
	METRIC_ASLEEP,
	METRIC_BLAME,
	METRIC_LOST,
	METRICS,
};

static const struct family definitions[METRICS] = {
	[METRIC_CPU] = { "kwork_cpu_seconds_total",
			 "CPU time in tasks, softirqs, hard IRQs and idle.",
			 .labels = { "class", "cpu" } },
	[METRIC_STEAL] = { "kwork_cpu_steal_seconds_total",
			   "Time that the hypervisor took, which overlaps the four classes.",
			   .labels = { "cpu" } },
	[METRIC_WORK_CPU] = { "kwork_work_cpu_seconds_total",
			      "CPU time in a handler, softirq or work function, without sleep and nested interrupts.",
			      .labels = { "class", "name", "cpu" } },
	[METRIC_WORK_RUNTIME] = { "kwork_work_runtime_seconds",
				  "Entry to exit of a handler, softirq or work function.",
				  .labels = { "class", "name" }, .is_histogram = true },
	[METRIC_WORK_LATENCY] = { "kwork_work_latency_seconds",
				  "Raise to entry of a softirq, or queueing to start of a work item.",
				  .labels = { "class", "name" }, .is_histogram = true },
	[METRIC_CGROUP_CPU] = { "kwork_cgroup_cpu_seconds_total",
				"CPU time of a cgroup's own tasks, without interrupts and work functions.",
				.labels = { "cgroup" } },
	[METRIC_CGROUP_INFO] = { "kwork_cgroup_info", "The container that a cgroup belongs to.",
				 .labels = { "cgroup", "container", "pod", "namespace" },
				 .is_info = true },
	[METRIC_RUNQUEUE] = { "kwork_runqueue_latency_seconds",
			      "Waits of a cgroup's own tasks, from woken or preempted to running.",
			      .labels = { "cgroup" }, .is_histogram = true },
	[METRIC_ASLEEP] = { "kwork_asleep_seconds_total",
			    "Time that a cgroup's own tasks were asleep. An idle sleep is a wait for work.",
			    .labels = { "cgroup", "kind", "idle" } },
	[METRIC_BLAME] = { "kwork_blame_seconds_total",
			   "The part of a cgroup's long waits in which a culprit held the CPU.",
			   .labels = { "cgroup", "class", "culprit" } },
	[METRIC_LOST] = { "kwork_lost_total", "Events that were not measured in full, by cause.",
			  .labels = { "cause" } },
};

/* A label value that has series of its own. */
struct label {
	UT_hash_handle hh;
	uint64_t seen_ns;
	char name[];
};

struct metrics {
	struct metrics_options options;
	struct family families[METRICS];
	struct label *names;
	struct label *cgroups;
	uint64_t now_ns;
	bool cgroups_are_full;
};

struct metrics *metrics_new(const struct metrics_options *options)
{
	struct metrics *metrics = mem_new(struct metrics, .options = *options);

	memcpy(metrics->families, definitions, sizeof(definitions));
	return metrics;
}

static bool admit(struct label **labels, size_t max, const char *name, uint64_t now_ns)
{
	struct label *label = hash_find_str(*labels, name);

	if (!label && HASH_COUNT(*labels) >= max)
		return false;
	(label ?: hash_get_str(*labels, name, name))->seen_ns = now_ns;
	return true;
}

static const char *cgroup_label(struct metrics *metrics, const char *path)
{
	if (!path || *path != '/')
		return OTHER;
	if (admit(&metrics->cgroups, metrics->options.max_cgroups, path, metrics->now_ns))
		return path;
	metrics->cgroups_are_full = true;
	return OTHER;
}

static const char *name_label(struct metrics *metrics, const struct row *row)
{
	bool own = row->class == CLASS_SOFTIRQ ||
		   (!row->overflow &&
		    admit(&metrics->names, metrics->options.max_names, row->name, 0));

	return own ? row->name : OTHER;
}

/* An evicted cgroup's sums are not added to `other', whose rate would jump. */
static void evict_removed_cgroups(struct metrics *metrics)
{
	hash_for_each(label, metrics->cgroups) {
		if (metrics->now_ns - label->seen_ns < METRICS_KEEP_NS)
			continue;
		label->seen_ns = metrics->now_ns;
		if (metrics->options.cgroup_exists(label->name))
			continue;
		for (enum metric metric = METRIC_CGROUP_CPU; metric <= METRIC_BLAME; metric++)
			family_drop(&metrics->families[metric], label->name);
		hash_delete(metrics->cgroups, label, free);
	}
	metrics->cgroups_are_full = false;
}

static void add_time(struct metrics *metrics, enum metric metric, struct label_values values,
		     uint64_t ns)
{
	family_add(&metrics->families[metric], values, (double)ns / NS_PER_S);
}

/* To be freed; NULL for no label. */
static char *cpu_label(const struct metrics *metrics, int cpu)
{
	return metrics->options.per_cpu ? mem_format("%d", cpu) : NULL;
}

static void add_cpu(struct metrics *metrics, const struct cpu_time *time, bool steal)
{
	autofree char *cpu = cpu_label(metrics, time->cpu);

	for (enum cpu_part part = 0; part < CPU_PARTS; part++)
		add_time(metrics, METRIC_CPU, LABELS(cpu_part_names[part], cpu), time->parts[part]);
	if (steal)
		add_time(metrics, METRIC_STEAL, LABELS(cpu), time->steal_ns);
}

static void add_work(struct metrics *metrics, const struct row *row)
{
	const char *class = class_name(row->class), *name = name_label(metrics, row);
	autofree char *cpu = cpu_label(metrics, row->cpu);

	add_time(metrics, METRIC_WORK_CPU, LABELS(class, name, cpu), row->cpu_ns);
	family_observe(&metrics->families[METRIC_WORK_RUNTIME], LABELS(class, name), row->runtime);
	family_observe(&metrics->families[METRIC_WORK_LATENCY], LABELS(class, name), row->latency);
}

/* A name may be learnt late. Its series then replaces the one that lacked it. */
static void add_names(struct metrics *metrics, const struct cgroup *cgroup)
{
	struct family *info = &metrics->families[METRIC_CGROUP_INFO];
	struct label_values names =
		LABELS(cgroup->path, cgroup->container ?: "", cgroup->pod, cgroup->namespace);

	if ((!cgroup->container && !cgroup->pod) || family_has(info, names))
		return;
	family_drop(info, cgroup->path);
	family_add(info, names, 1);
}

static void add_tasks(struct metrics *metrics, const struct row *row)
{
	const char *cgroup = cgroup_label(metrics, row->task.cgroup.path);

	if (cgroup == row->task.cgroup.path)
		add_names(metrics, &row->task.cgroup);
	add_time(metrics, METRIC_CGROUP_CPU, LABELS(cgroup), row->cpu_ns);
	family_observe(&metrics->families[METRIC_RUNQUEUE], LABELS(cgroup), row->latency);
}

static void add_sleeps(struct metrics *metrics, const struct row *row)
{
	add_time(metrics, METRIC_ASLEEP,
		 LABELS(cgroup_label(metrics, row->task.cgroup.path),
			sleep_kind_name(row->sleep.kind), row->sleep.idle ? "true" : "false"),
		 row_wait_ns(row));
}

static const char *culprit_label(struct metrics *metrics, const struct row *culprit)
{
	if (culprit->class == CLASS_TASK || culprit->class == CLASS_THROTTLED)
		return cgroup_label(metrics, culprit->task.cgroup.path);
	return CLASS_BIT(culprit->class) & CLASSES_WORK ? name_label(metrics, culprit)
							: class_name(culprit->class);
}

static void add_victim(struct metrics *metrics, const struct victim *victim)
{
	const char *cgroup = cgroup_label(metrics, victim->row.task.cgroup.path);
	const struct family *pairs = &metrics->families[METRIC_BLAME];

	array_for_each(culprit, victim->culprits, victim->nr_culprits) {
		struct label_values pair =
			LABELS(cgroup, class_name(culprit->class), culprit_label(metrics, culprit));
		uint64_t ns = culprit->latency->total_ns;
		bool fits = ns >= MIN_PAIR_NS && family_size(pairs) < metrics->options.max_pairs;

		if (ns)
			add_time(metrics, METRIC_BLAME,
				 fits || family_has(pairs, pair) ? pair
								 : LABELS(cgroup, OTHER, OTHER),
				 ns);
	}
}

/* Exports every cause from the start, so that Prometheus sees its first increase. */
static void add_losses(struct metrics *metrics, const struct snapshot *window)
{
	static const enum loss causes[] = {
		LOSS_TASK_TABLE, LOSS_TASK_HIST,   LOSS_WORK_TABLE,   LOSS_QUEUE_TABLE,
		LOSS_EARLY_WORK, LOSS_SWITCH,	   LOSS_UNPAIRED,     LOSS_RECURSION,
		LOSS_NEGATIVE,	 LOSS_HOTPLUG,	   LOSS_PAIR_TABLE,   LOSS_UNSPLIT,
		LOSS_COSTLY,	 LOSS_FOLDED_ROWS, LOSS_CGROUP_TABLE, LOSS_SLEEP_TABLE,
		LOSS_WAKEUPS,
	};

	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		family_add(&metrics->families[METRIC_LOST], LABELS(loss_key(causes[i])),
			   (double)window->lost[causes[i]]);
}

void metrics_add(struct metrics *metrics, struct snapshot *window)
{
	metrics->now_ns = window->end_ns;
	if (metrics->cgroups_are_full)
		evict_removed_cgroups(metrics);
	snapshot_group(window, BY(CGROUP) | (metrics->options.per_cpu ? BY(CPU) : 0));
	for_each_cpu_time(cpu, window)
		add_cpu(metrics, cpu, window->measured.steal);
	for_each_row(row, snapshot_work(window))
		add_work(metrics, row);
	for_each_row(row, snapshot_tasks(window))
		add_tasks(metrics, row);
	for_each_row(row, snapshot_sleeps(window))
		add_sleeps(metrics, row);
	for (size_t i = 0; window->blame && i < window->blame->nr_victims; i++)
		add_victim(metrics, &window->blame->victims[i]);
	add_losses(metrics, window);
}

void metrics_print(const struct metrics *metrics, FILE *out)
{
	fputs("# HELP kwork_build_info The version of kwork.\n"
	      "# TYPE kwork_build_info gauge\n"
	      "kwork_build_info{version=\"" KWORK_VERSION "\"} 1\n",
	      out);
	for (enum metric metric = 0; metric < METRICS; metric++)
		family_print(&metrics->families[metric], out);
}

void metrics_free(struct metrics *metrics)
{
	for (enum metric metric = 0; metric < METRICS; metric++)
		family_release(&metrics->families[metric]);
	hash_free(metrics->names, free);
	hash_free(metrics->cgroups, free);
	free(metrics);
}

/* Splits each CPU's window into its parts, from the ledgers as they were copied at the edge. */
#include "data/tasks/tasks.h"
#include "live/collector.h"
#include "system/machine.h"

/* The totals as of the last edge. */
struct seen_cpu {
	uint64_t parts[CPU_PARTS];
	uint64_t stolen_ns;
	struct cpu_stat stat;
	bool was_online;
};

struct cpus_state {
	struct collect_context *context;
	struct seen_cpu seen[]; /* by CPU */
};

static int collector_open(struct collect_context *context, void **state)
{
	size_t seen_bytes = context->probes.config.cpus * sizeof(struct seen_cpu);
	struct cpus_state *cpus = *state = mem_alloc(1, sizeof(*cpus) + seen_bytes);

	cpus->context = context;
	return 0;
}

static void add_cpu(struct cpus_state *cpus, unsigned int cpu, bool online,
		    const struct cpu_stat *stat)
{
	const struct collect_context *context = cpus->context;
	const struct kw_cpu *live = &context->probes.cpus[cpu];
	struct snapshot *window = context->window;
	struct seen_cpu *seen = &cpus->seen[cpu];
	struct cpu_time time = { .cpu = (int)cpu };
	uint64_t totals[CPU_PARTS];

	ledger_totals(&context->ledgers[cpu], cpu, window->end_ns, totals);
	if (window->measured.runtime)
		cpu_time_split(totals, seen->parts, time.parts);
	time.stolen_ns = MIN(kw_once(live->stolen) - seen->stolen_ns, time.parts[PART_TASK]);
	seen->stolen_ns += time.stolen_ns;
	if (stat->online && seen->stat.online)
		time.steal_ns = MAX(stat->steal_ns, seen->stat.steal_ns) - seen->stat.steal_ns;
	if ((online || seen->was_online || time.parts[PART_TASK]) && !live->unwatched) {
		*snapshot_cpu(window, NULL, time.cpu) = time;
		if (context->query->tasks_by_cpu &&
		    (window->measured.runtime & CLASS_BIT(CLASS_TASK)))
			tasks_add_cpu_sum(window, &time, NULL);
	}
	seen->stat = *stat;
	seen->was_online = online;
}

static void collector_end_window(void *state)
{
	struct cpus_state *cpus = state;
	unsigned int count = cpus->context->probes.config.cpus;
	autofree struct cpu_stat *stats = mem_alloc(count, sizeof(*stats));
	scoped_ids online = { 0 };

	machine_online_cpus(&online);
	if (cpus->context->measured.steal)
		machine_cpu_stats(stats, count);
	for (unsigned int cpu = 0; cpu < count; cpu++)
		add_cpu(cpus, cpu, ids_allow(&online, (int)cpu), &stats[cpu]);
}

const struct collector_ops cpus_collector = {
	.open = collector_open,
	.end_window = collector_end_window,
};

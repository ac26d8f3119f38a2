#include "model/section.h"

#include "data/cpus/cpus.h"
#include "model/query.h"
#include "model/rows.h"
#include "util/mem.h"

#define SECTION_LOSSES ROW_LOSSES
#define section_update_tasks NULL /* it has none */
#define section_units NULL	  /* always nanoseconds */

/* There is always one entry for each CPU, and it has no other key. */
#define section_coalesce NULL
#define section_compact NULL
#define section_evict NULL
#define section_group NULL

/* Every report says how many CPUs it covers. `measured` says which of the parts to show. */
#define section_project NULL

static bool section_is_measured(const struct snapshot *snapshot)
{
	return snapshot->measured.runtime;
}

static unsigned int section_missing(const struct snapshot *snapshot, const struct query *query)
{
	size_t allowed = snapshot_cpus_allowed(snapshot, query->filter);
	bool needs_cpu_key = allowed < snapshot_cpus(snapshot)->count;

	return MISSING_IF(query->filter->cpus.count && !allowed, NO_SUCH_CPU) |
	       MISSING_IF(needs_cpu_key && snapshot->by && !(snapshot->by & BY(CPU)),
			  NO_SUCH_GROUPING);
}

/* Hosts are measured side by side, so a window of several is as long as its longest host. */
static void section_merge(struct snapshot *into, const struct snapshot *from)
{
	uint64_t longest_ns = 0;

	for_each_cpu_time(cpu, from) {
		struct cpu_time *sum = snapshot_cpu(into, cpu->host, cpu->cpu);

		for (enum cpu_part part = 0; part < CPU_PARTS; part++)
			sum->parts[part] += cpu->parts[part];
		sum->steal_ns += cpu->steal_ns;
		sum->stolen_ns += cpu->stolen_ns;
		sum->filtered_work_ns += cpu->filtered_work_ns;
		sum->length_ns += cpu->length_ns;
	}
	for_each_cpu_time(cpu, into)
		longest_ns = MAX(longest_ns, cpu->length_ns);
	if (longest_ns)
		into->gaps_ns = (int64_t)(into->end_ns - into->start_ns - longest_ns);
}

static void section_release(struct snapshot *snapshot)
{
	free(snapshot->cpus->at);
	free(snapshot->cpus);
}

static struct snapshot_size section_size(const struct snapshot *snapshot)
{
	return (struct snapshot_size){ .bytes = snapshot->cpus->count * sizeof(struct cpu_time) };
}

static void section_filter(struct snapshot *snapshot, const struct filter *filter, bool early)
{
	size_t kept = 0;

	for_each_cpu_time(cpu, snapshot) {
		if (early || ids_allow(&filter->cpus, cpu->cpu))
			snapshot->cpus->at[kept++] = *cpu;
	}
	snapshot->cpus->count = kept;
}

static void section_rebase(struct snapshot *snapshot, const char *host, uint64_t shift_ns)
{
	for_each_cpu_time(cpu, snapshot) {
		cpu->host = cpu->host ?: host;
		if (snapshot->several_hosts)
			cpu->length_ns = snapshot_cpu_length(snapshot, cpu);
	}
}

DEFINE_SECTION(cpus, false);

#include "data/cpus/cpus.h"

#include "util/mem.h"
#include "util/text.h"

#include <string.h>

const char *const cpu_part_names[CPU_PARTS] = { "task", "softirq", "irq", "idle" };

struct cpu_time *snapshot_cpu(struct snapshot *snapshot, const char *host, int cpu)
{
	struct cpus *cpus = snapshot->cpus = snapshot->cpus ?: mem_alloc(1, sizeof(*cpus));
	size_t at = 0;

	for (size_t end = cpus->count; at < end;) {
		size_t middle = (at + end) / 2;
		int order = text_compare(host, cpus->at[middle].host)
				    ?: COMPARE(cpu, cpus->at[middle].cpu);

		if (!order)
			return &cpus->at[middle];
		if (order < 0)
			end = middle;
		else
			at = middle + 1;
	}
	*array_insert(cpus->at, cpus->count, at) =
		(struct cpu_time){ .cpu = cpu, .host = names_add(&snapshot->names, host) };
	return &cpus->at[at];
}

/*
 * A total can shrink: the last reading counted a running stopwatch up to the edge though it had
 * just stopped, or a run whose exit was lost is undone. Such a part gets 0, and the largest part
 * gives up the difference. No error builds up, because each reading starts from the totals.
 */
void cpu_time_split(const uint64_t totals[CPU_PARTS], uint64_t reported[CPU_PARTS],
		    uint64_t parts[CPU_PARTS])
{
	int64_t growth[CPU_PARTS], owed = 0;

	for (enum cpu_part part = 0; part < CPU_PARTS; part++) {
		growth[part] = (int64_t)(totals[part] - reported[part]);
		owed -= MIN(growth[part], 0);
		growth[part] = MAX(growth[part], 0);
	}
	for (int round = 0; owed && round < CPU_PARTS; round++) {
		int64_t *largest = growth;
		int64_t paid;

		for (enum cpu_part part = 0; part < CPU_PARTS; part++)
			largest = growth[part] > *largest ? &growth[part] : largest;
		paid = MIN(owed, *largest);
		*largest -= paid;
		owed -= paid;
	}
	for (enum cpu_part part = 0; part < CPU_PARTS; part++)
		reported[part] += parts[part] = growth[part];
}

uint64_t snapshot_cpu_length(const struct snapshot *snapshot, const struct cpu_time *cpu)
{
	return cpu->length_ns ?: snapshot_length(snapshot);
}

uint64_t snapshot_host_length(const struct snapshot *snapshot, const char *host)
{
	for_each_cpu_time(cpu, snapshot) {
		if (host && text_compare(cpu->host, host) == 0)
			return snapshot_cpu_length(snapshot, cpu);
	}
	return snapshot_length(snapshot);
}

uint64_t snapshot_part(const struct snapshot *snapshot, enum cpu_part part)
{
	uint64_t sum = 0;

	for_each_cpu_time(cpu, snapshot)
		sum += cpu->parts[part];
	return sum;
}

uint64_t snapshot_cpu_time(const struct snapshot *snapshot)
{
	uint64_t sum = 0;

	for (enum cpu_part part = 0; part < CPU_PARTS; part++)
		sum += snapshot_part(snapshot, part);
	return sum;
}

size_t snapshot_cpus_allowed(const struct snapshot *snapshot, const struct filter *filter)
{
	size_t count = 0;

	for_each_cpu_time(cpu, snapshot)
		count += ids_allow(&filter->cpus, cpu->cpu);
	return count;
}

bool measured_has_part(const struct measured *measured, enum cpu_part part)
{
	static const enum missing_input needs[CPU_PARTS] = { MISSING_SWITCHES, MISSING_SOFTIRQS,
							     MISSING_IRQS, MISSING_SWITCHES };

	return measured->runtime && !measured_is_missing(measured, needs[part]);
}

/* How each CPU's time was split among tasks, softirqs, hard IRQs and idle. */
#pragma once

#include "model/filter.h"
#include "model/snapshot.h"
#include "util/mem.h"

enum cpu_part {
	PART_TASK,
	PART_SOFTIRQ,
	PART_IRQ,
	PART_IDLE,
	CPU_PARTS,
};

extern const char *const cpu_part_names[CPU_PARTS];

struct cpu_time {
	int cpu;
	uint64_t parts[CPU_PARTS]; /* they add up to the window */
	uint64_t steal_ns;	   /* overlaps the parts */
	uint64_t stolen_ns;	   /* the part of task time that the tasks' rows leave out */
	uint64_t filtered_work_ns; /* CPU time of the work whose rows a filter dropped */

	/* Only where several hosts are merged. */
	const char *host;
	uint64_t length_ns;
};

struct cpus {
	struct cpu_time *at; /* in order of host and CPU */
	size_t count;
};

/* Never NULL. */
static inline const struct cpus *snapshot_cpus(const struct snapshot *snapshot)
{
	static const struct cpus none;

	return snapshot->cpus ?: &none;
}

#define for_each_cpu_time(cpu, snapshot)                                                           \
	array_for_each(cpu, snapshot_cpus(snapshot)->at, snapshot_cpus(snapshot)->count)

/* Adds the CPU if it is not there. `host` is NULL unless there are several. */
struct cpu_time *snapshot_cpu(struct snapshot *snapshot, const char *host, int cpu);

/*
 * Splits the growth of a CPU's totals into parts that add up to it exactly. `reported` has the sum
 * of each part over all earlier calls.
 */
void cpu_time_split(const uint64_t totals[CPU_PARTS], uint64_t reported[CPU_PARTS],
		    uint64_t parts[CPU_PARTS]);

/* The time that was measured on one CPU, and on one host, which may be NULL. */
uint64_t snapshot_cpu_length(const struct snapshot *snapshot, const struct cpu_time *cpu);
uint64_t snapshot_host_length(const struct snapshot *snapshot, const char *host);

/* One part, and all four, summed over the CPUs. */
uint64_t snapshot_part(const struct snapshot *snapshot, enum cpu_part part);
uint64_t snapshot_cpu_time(const struct snapshot *snapshot);

/* How many of the snapshot's CPUs the filter allows. */
size_t snapshot_cpus_allowed(const struct snapshot *snapshot, const struct filter *filter);

/* A part that is absent is included in the others. Without switches, idle time is task time. */
bool measured_has_part(const struct measured *measured, enum cpu_part part);

/* The list for a `cpus` member. */
struct json_object *cpus_encode(const struct snapshot *snapshot);

#include "why/short_waits.h"

#include "data/cpus/cpus.h"
#include "util/text.h"

uint64_t short_waits_ns(const struct analysis *analysis, const struct activity *activity)
{
	const struct blame *blame = analysis->snapshot->blame;
	bool is_unsplit = activity->kind == CAUSE_RUNQUEUE && !activity->culprit;

	return blame && blame->min_ns && is_unsplit ? activity->ns : 0;
}

/*
 * Which CPUs the thread ran on is not known. It cannot have run on a CPU for longer than that CPU
 * ran any task, and its waits are taken to divide among CPUs as its runtime does. The result is
 * also capped by the idlest CPU, because the idle moments of many busy CPUs add up to any wait.
 */
static uint64_t within_idle(const struct analysis *analysis, const struct thread *thread,
			    uint64_t ns)
{
	const char *affinity = thread->victim ? thread->victim->row.affinity : NULL;
	scoped_ids allowed = { 0 };
	bool has_affinity = affinity && !ids_parse(&allowed, affinity);
	uint64_t sum_ns = 0, idlest_ns = 0;

	for_each_cpu_time(cpu, analysis->snapshot) {
		double share = (double)cpu->parts[PART_TASK] / (double)MAX(thread->row->cpu_ns, 1);

		if (text_compare(cpu->host, thread->row->host) ||
		    (has_affinity && !ids_have(&allowed, cpu->cpu)))
			continue;
		sum_ns += MIN((uint64_t)(MIN(share, 1) * (double)ns), cpu->parts[PART_IDLE]);
		idlest_ns = MAX(idlest_ns, cpu->parts[PART_IDLE]);
	}
	return MIN(ns, MIN(sum_ns, idlest_ns));
}

uint64_t short_waits_within_idle(const struct analysis *analysis, const struct activities *list)
{
	uint64_t ns = 0;

	for_each_activity(wait, list)
	{
		if (short_waits_ns(analysis, wait))
			ns += within_idle(analysis, wait->thread, wait->ns);
	}
	return MIN(ns, snapshot_part(analysis->snapshot, PART_IDLE));
}

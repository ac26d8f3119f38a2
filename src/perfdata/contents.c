#include "perfdata/contents.h"

#include "perfdata/profiler.h"

bool contents_lack_formats(const struct header *header)
{
	for (size_t i = 0;
	     header->ends_early && !header->tracepoints.usable && i < header->attrs.count; i++) {
		if (header->attrs.at[i]->perf.type == PERF_TYPE_TRACEPOINT)
			return true;
	}
	return false;
}

static const char *off_cpu_problem(const struct header *header, const struct query *query,
				   const struct span *span)
{
	bool has_sleeps = false;

	pointers_for_each(attr, header->attrs.at, header->attrs.count)
		has_sleeps |= attr_is_off_cpu(attr);
	if (!has_sleeps)
		return "has no stacks of time asleep; `perf record --off-cpu' keeps them";
	if (!span_is_open(span) || query->interval_ns)
		return "has its time asleep summed over the whole file, so --time and -I cannot be used";
	return query_sample_keys(query) & BY(CPU) ? "does not say on which CPU each sleep began"
						  : NULL;
}

static const char *sleeps_problem(const struct measured *available)
{
	if (measured_is_missing(available, MISSING_OTHER_CPUS))
		return "has some CPUs only, and a task may be woken on any; record with -a";
	return available->sleeps
		       ? NULL
		       : "has no wakeups, so its sleeps have no ends; `perf sched record' keeps them";
}

static const char *profile_problem(const struct header *header, const struct query *query)
{
	unsigned int missing = query_sample_keys(query) & ~profiler_keys(&header->attrs);

	if (missing & BY(CPU))
		return "has no CPU for its samples; `perf record --sample-cpu' keeps that";
	if (missing & BY(CGROUP))
		return "has no cgroup for its samples; `perf record --all-cgroups' keeps that";
	if (missing & BY(USER))
		return "has no users; `kwork record --profile' keeps them";
	return missing ? "does not say what its samples interrupted; `kwork record --profile' keeps that"
		       : NULL;
}

/* A timeline shows the states that the file has, and its time slices need no wakeups. */
static bool needs_sleeps(const struct query *query)
{
	if (query->timeline)
		return query->states == STATE(ASLEEP);
	return (query->sections & SECTION(SLEEPS)) || (query->states & ~STATE(WAITING));
}

const char *contents_problem(const struct header *header, const struct measured *available,
			     const struct query *query, const struct span *span)
{
	unsigned int classes = query->events ?: query->runtime ?: query->latency;

	if (measured_is_missing(available, MISSING_TIMES) &&
	    (!span_is_open(span) || query->interval_ns))
		return "has no times for its samples, so --time and -I cannot be used; `perf record -T' keeps them";
	if ((query->sections & SECTION(PROFILE)) && !query->optional)
		return (query->sampling.states & STATE(ASLEEP)
				? off_cpu_problem(header, query, span)
				: NULL)
			       ?: profile_problem(header, query);
	if (contents_lack_formats(header))
		return "ends before the formats of its tracepoints, which perf writes last. Open it as root on the machine that recorded it, before the next reboot";
	if (!query->optional && (available->runtime & CLASS_BIT(CLASS_TASK)) && needs_sleeps(query))
		return sleeps_problem(available);
	if (query->optional ||
	    (classes & (query->events || query->runtime ? available->runtime : available->latency)))
		return NULL;
	if (header->per_task && header->tracepoints.usable)
		return "has the events of some tasks only, and this command needs all tasks; record with -a";
	if (!(available->runtime | available->latency))
		return "has no whole trace of irq, softirq, workqueue or sched events; `kwork profile' shows its samples, and `perf kwork record' and `perf sched record' keep those";
	if (available->runtime == CLASS_BIT(CLASS_TASK))
		return "has only sched events; add -k sched";
	return classes == CLASS_BIT(CLASS_TASK)
		       ? "has no sched events; `perf sched record' keeps them"
		       : "has no events of the chosen classes; `perf kwork record' keeps them";
}

#include "view/events/trace/counters.h"

#include "util/text.h"

#define PART_STEAL CPU_PARTS
#define SERIES (CPU_PARTS + 1)

/* A share is in hundredths of a percent. */
#define SHARES_PER_PERCENT 100
#define ABSENT (-1)

struct counter {
	UT_hash_handle hh;
	int cpu;	    /* NO_ID for all together */
	int shares[SERIES]; /* as last written */
};

static void write_shares(struct tracks *tracks, struct counter *counter, const int *shares,
			 uint64_t ns)
{
	bool is_sum = counter->cpu == NO_ID;
	autofree char *name = is_sum ? mem_strdup("CPU %") : mem_format("CPU %d %%", counter->cpu);
	struct json_object *values = json_new_object();

	for (int part = 0; part < SERIES; part++) {
		double percent = (double)shares[part] / SHARES_PER_PERCENT;
		autofree char *text = mem_format("%g", percent);

		if (shares[part] != ABSENT)
			json_put(values, part == PART_STEAL ? "steal" : cpu_part_names[part],
				 json_object_new_double_s(percent, text));
	}
	memcpy(counter->shares, shares, sizeof(counter->shares));
	trace_writer_add(
		tracks->writer,
		trace_entry_counter(tracks_group(tracks, is_sum ? GROUP_CPUS : GROUP_SPLITS), name,
				    ns, values));
}

/* Without switches, the time of tasks cannot be told from idle time, so neither has a counter. */
static void add_time(struct counters *counters, struct tracks *tracks,
		     const struct measured *measured, const struct cpu_time *time, uint64_t ns)
{
	int shares[SERIES];
	struct counter *counter;
	uint64_t whole_ns = 0;

	for (int part = 0; part < CPU_PARTS; part++)
		whole_ns += time->parts[part];
	for (int part = 0; part < SERIES; part++) {
		bool is_steal = part == PART_STEAL;
		uint64_t part_ns = MIN(is_steal ? time->steal_ns : time->parts[part], whole_ns);

		shares[part] =
			(is_steal ? measured->steal : measured_has_part(measured, part))
				? (int)(percent_of(part_ns, whole_ns) * SHARES_PER_PERCENT + 0.5)
				: ABSENT;
	}
	counter = hash_get(counters->by_cpu, cpu, &time->cpu, sizeof(time->cpu));
	/* A counter keeps its value, so only changes are written. */
	if (memcmp(counter->shares, shares, sizeof(shares)) != 0)
		write_shares(tracks, counter, shares, ns);
}

void counters_add_window(struct counters *counters, struct tracks *tracks,
			 const struct snapshot *window, const char *host,
			 const struct filter *filter, struct axis_range range)
{
	struct cpu_time sum = { .cpu = NO_ID };

	if (!window->measured.runtime)
		return;
	if (range.start_ns > counters->end_ns + NS_PER_MS)
		counters_finish(counters, tracks);
	counters->end_ns = range.end_ns;
	for_each_cpu_time(time, window) {
		if (text_compare(time->host ?: window->host, host) != 0 ||
		    !ids_allow(&filter->cpus, time->cpu))
			continue;
		for (int part = 0; part < CPU_PARTS; part++)
			sum.parts[part] += time->parts[part];
		sum.steal_ns += time->steal_ns;
		add_time(counters, tracks, &window->measured, time, range.start_ns);
	}
	add_time(counters, tracks, &window->measured, &sum, range.start_ns);
}

void counters_finish(struct counters *counters, struct tracks *tracks)
{
	hash_for_each(counter, counters->by_cpu) {
		int zeros[SERIES];

		for (int part = 0; part < SERIES; part++)
			zeros[part] = MIN(counter->shares[part], 0);
		write_shares(tracks, counter, zeros, counters->end_ns);
	}
	counters_release(counters);
}

void counters_release(struct counters *counters)
{
	hash_free(counters->by_cpu, free);
}

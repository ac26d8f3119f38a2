#include "model/perf_event.h"

#include "util/mem.h"
#include "util/text.h"

#include <linux/perf_event.h>
#include <string.h>

#define HARDWARE(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define SOFTWARE(config) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config

const struct generic_event generic_events[] = {
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS) },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES) },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES) },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES) },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES) },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK) },
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK) },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS) },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES) },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS) },
	{ 0 },
};

bool perf_event_is_clock(const struct perf_event *event)
{
	return event->type == PERF_TYPE_SOFTWARE && (event->config == PERF_COUNT_SW_CPU_CLOCK ||
						     event->config == PERF_COUNT_SW_TASK_CLOCK);
}

struct perf_event perf_event_off_cpu(void)
{
	return (struct perf_event){ .name = EVENT_OFF_CPU, SOFTWARE(CPU_CLOCK) };
}

bool perf_event_has_sleeps(const struct perf_event *event)
{
	return strcmp(event->name, EVENT_OFF_CPU) == 0 || strcmp(event->name, EVENT_WALL) == 0;
}

bool perf_event_is_hardware(const struct perf_event *event)
{
	return event->type != PERF_TYPE_SOFTWARE && !perf_event_is_tracepoint(event);
}

bool perf_event_is_tracepoint(const struct perf_event *event)
{
	return event->type == PERF_TYPE_TRACEPOINT;
}

bool perf_event_is_system_call(const struct perf_event *event)
{
	return perf_event_is_tracepoint(event) && text_starts_with(event->name, "syscalls:");
}

/*
 * perf writes PMU/EVENT/MODIFIERS, with any terms after a comma. In EVENT/TERM=VALUE/ there is no
 * PMU, and PMU/TERM=VALUE/ is a raw code, which means nothing without its PMU.
 */
struct perf_event_name perf_event_name_split(const char *name)
{
	const char *open = strchr(name, '/'), *close = strrchr(name, '/');
	int length = open ? (int)strcspn(open + 1, ",/=") : 0;
	struct perf_event_name parts = { 0 };
	const char *terms;

	if (!length || open == close || open[1 + length] == '=') {
		snprintf(parts.rest, sizeof(parts.rest), "%s", name);
		return parts;
	}
	terms = open + 1 + length;
	snprintf(parts.pmu, sizeof(parts.pmu), "%.*s", (int)(open - name), name);
	if (terms < close)
		snprintf(parts.rest, sizeof(parts.rest), "%.*s/%s", length, open + 1, terms + 1);
	else
		snprintf(parts.rest, sizeof(parts.rest), "%.*s%s%s", length, open + 1,
			 close[1] && close[1] != ':' ? ":" : "", close + 1);
	return parts;
}

/* Both clocks count CPU time, and perf's default is one or the other. */
static const char *canonical_name(const char *name, size_t length)
{
	for (const struct generic_event *known = generic_events; known->name; known++) {
		if (known->alias && text_is(known->alias, name, length))
			return known->name;
	}
	return text_is("task-clock", name, length) ? "cpu-clock" : NULL;
}

/*
 * Drops what does not change the count: the modifiers for precision and for guests, some of which
 * perf adds itself, and the PMU's name, unless it names one type of core, like cpu_atom.
 */
static char *normalize(const char *whole)
{
	struct perf_event_name parts = perf_event_name_split(whole);
	const char *name = parts.rest, *colon = strrchr(name, ':');
	bool modified = colon && !colon[1 + strspn(colon + 1, "ukhpPHG")];
	size_t length = modified ? (size_t)(colon - name) : strlen(name);
	const char *canonical = canonical_name(name, length);
	bool by_core = text_starts_with(parts.pmu, "cpu_");
	char modes[EVENT_NAME_SIZE] = "";

	for (const char *letter = name + length; *letter; letter++) {
		if (!strchr(":pPHG", *letter))
			modes[strlen(modes)] = *letter;
	}
	return mem_format("%s%s%.*s%s%s", by_core ? parts.pmu : "", by_core ? "/" : "",
			  (int)(canonical ? strlen(canonical) : length), canonical ?: name,
			  *modes ? ":" : "", modes);
}

bool perf_event_names_match(const char *a, const char *b)
{
	autofree char *first = normalize(a);
	autofree char *second = normalize(b);

	return strcmp(first, second) == 0;
}

char *perf_events_text(const struct perf_events *events)
{
	struct text_builder builder;
	FILE *out = text_begin(&builder);

	array_for_each(event, events->at, events->count) {
		autofree char *name = normalize(event->name);

		fprintf(out, "%s%s", event > events->at ? "," : "", name);
	}
	return text_end(&builder);
}

size_t perf_events_group_size(const struct perf_events *events, size_t first)
{
	size_t end = first + 1;

	while (end < events->count && events->at[end].leader == first)
		end++;
	return end - first;
}

#include "model/event.h"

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

bool event_is_clock(const struct event *event)
{
	return event->type == PERF_TYPE_SOFTWARE && (event->config == PERF_COUNT_SW_CPU_CLOCK ||
						     event->config == PERF_COUNT_SW_TASK_CLOCK);
}

bool event_is_hardware(const struct event *event)
{
	return event->type != PERF_TYPE_SOFTWARE;
}

/* Modifiers for precision and for guests do not change what is counted, and perf adds some itself.
 * Both clocks count CPU time, and its default is one or the other.
 */
static void strip_modifiers(const char *name, char bare[EVENT_NAME_SIZE])
{
	const char *colon = strrchr(name, ':');
	bool modified = colon && !colon[1 + strspn(colon + 1, "ukhpPHG")];
	size_t length = modified ? (size_t)(colon - name) : strlen(name);

	bare = text_is("task-clock", name, length) ? stpcpy(bare, "cpu-clock")
						   : mempcpy(bare, name, length);
	for (name += length; *name; name++) {
		if (!strchr(":pPHG", *name))
			*bare++ = *name;
	}
	*bare = '\0';
}

bool event_names_match(const char *a, const char *b)
{
	char bare[2][EVENT_NAME_SIZE];

	strip_modifiers(a, bare[0]);
	strip_modifiers(b, bare[1]);
	return strcmp(bare[0], bare[1]) == 0;
}

bool events_match(const struct events *a, const struct events *b)
{
	for (size_t i = 0; i < a->count && i < b->count; i++) {
		if (!event_names_match(a->at[i].name, b->at[i].name))
			return false;
	}
	return a->count == b->count;
}

size_t events_group_size(const struct events *events, size_t first)
{
	size_t end = first + 1;

	while (end < events->count && events->at[end].leader == first)
		end++;
	return end - first;
}

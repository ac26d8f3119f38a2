#include "model/event.h"

#include <linux/perf_event.h>
#include <string.h>

bool event_is_clock(const struct event *event)
{
	return event->type == PERF_TYPE_SOFTWARE && (event->config == PERF_COUNT_SW_CPU_CLOCK ||
						     event->config == PERF_COUNT_SW_TASK_CLOCK);
}

bool event_is_hardware(const struct event *event)
{
	return event->type != PERF_TYPE_SOFTWARE;
}

bool events_match(const struct events *a, const struct events *b)
{
	for (size_t i = 0; i < a->count && i < b->count; i++) {
		if (strcmp(a->at[i].name, b->at[i].name) != 0)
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

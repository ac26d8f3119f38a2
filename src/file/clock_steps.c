#include "file/clock_steps.h"

#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"

int64_t clock_step_between(struct instant from, struct instant to)
{
	int64_t ns = (int64_t)((to.wall_ns - from.wall_ns) - (to.monotonic_ns - from.monotonic_ns));

	return is_clock_step(ns) ? ns : 0;
}

void clock_steps_enter(struct clock_steps *steps, const struct snapshot *window)
{
	struct instant start = { window->start_ns, window->wall_ns };

	if (text_compare(steps->host, window->host) == 0 &&
	    text_compare(steps->boot, window->boot) == 0) {
		steps->total_ns = clock_steps_at(steps, window->host, start);
	} else {
		clock_steps_release(steps);
		steps->host = mem_strdup(window->host);
		steps->boot = window->boot ? mem_strdup(window->boot) : NULL;
	}
	steps->start = start;
}

/* A trace event has no boot id, but a reboot shows as an earlier monotonic time. */
int64_t clock_steps_at(const struct clock_steps *steps, const char *host, struct instant instant)
{
	bool same_clock = steps->host && text_compare(steps->host, host) == 0 &&
			  instant.monotonic_ns >= steps->start.monotonic_ns;

	return (int64_t)((uint64_t)steps->total_ns +
			 (same_clock ? clock_step_between(steps->start, instant) : 0));
}

void clock_steps_release(struct clock_steps *steps)
{
	free(steps->host);
	free(steps->boot);
}

#include "view/events/trace/axis.h"

#include "util/mem.h"
#include "util/units.h"

/*
 * Readers hold microseconds in a double, which loses nanoseconds after some weeks of uptime. So the
 * origin advances in steps of 11.6 days, and stays one step behind for sleeps that began long ago.
 */
#define ORIGIN_STEP_NS (1000000 * NS_PER_S)

/* No event is this late, so the monotonic clock has started again. */
#define REBOOT_NS (5 * NS_PER_S)

static void set_origin(struct axis *axis, struct instant first)
{
	axis->has_origin = true;
	axis->origin_ns = (MAX(first.monotonic_ns / ORIGIN_STEP_NS, 1) - 1) * ORIGIN_STEP_NS;
	axis->wall_ns = first.wall_ns - first.monotonic_ns + axis->origin_ns;
}

/* A step of the wall clock moves nothing on the axis. */
static uint64_t new_shift(const struct axis *axis, const struct axis_host *host,
			  struct instant start, uint64_t end_ns)
{
	if (host->count && end_ns + REBOOT_NS > host->latest_end_ns)
		return host->clocks[(host->count - 1) % AXIS_CLOCKS].shift_ns;
	if (wall_is_known(start.wall_ns) && wall_is_known(axis->wall_ns))
		return start.wall_ns - start.monotonic_ns - axis->wall_ns;
	return -axis->origin_ns;
}

static uint64_t find_shift(const struct axis *axis, struct axis_host *host, struct instant start,
			   uint64_t end_ns)
{
	struct axis_clock clock = { .wall_offset_ns = start.wall_ns - start.monotonic_ns };

	array_for_each(known, host->clocks, MIN(host->count, AXIS_CLOCKS)) {
		if (!is_clock_step((int64_t)(clock.wall_offset_ns - known->wall_offset_ns)))
			return known->shift_ns;
	}
	clock.shift_ns = new_shift(axis, host, start, end_ns);
	host->clocks[host->count++ % AXIS_CLOCKS] = clock;
	return clock.shift_ns;
}

/* Readers drop what has a negative time. */
static uint64_t shifted(uint64_t ns, uint64_t shift_ns)
{
	return MAX((int64_t)(ns + shift_ns), 0);
}

struct axis_range axis_place(struct axis *axis, struct axis_host *host, struct instant start,
			     uint64_t end_ns)
{
	uint64_t shift_ns;

	if (!axis->has_origin)
		set_origin(axis, start);
	shift_ns = find_shift(axis, host, start, end_ns);
	host->latest_end_ns = end_ns;
	return (struct axis_range){ shifted(start.monotonic_ns, shift_ns),
				    shifted(end_ns, shift_ns) };
}

#include "system/wall_clock.h"

#include "util/log.h"
#include "util/units.h"

#include <sys/timerfd.h>
#include <unistd.h>

#define MAX_READ_NS (50 * NS_PER_US)
#define READ_TRIES 16

/* Retries, because being preempted between the two reads would look like a clock step. */
static uint64_t read_offset(void)
{
	uint64_t before, wall;
	int tries = 0;

	do {
		before = clock_ns(CLOCK_MONOTONIC);
		wall = clock_ns(CLOCK_REALTIME);
	} while (clock_ns(CLOCK_MONOTONIC) - before > MAX_READ_NS && ++tries < READ_TRIES);
	return wall - before;
}

/* The timer never expires. Setting the clock cancels it, and so does a resume. */
void wall_clock_open(struct wall_clock *clock)
{
	const struct itimerspec never = { .it_value = timespec_from_ns(INT64_MAX) };
	int fd = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC | TFD_NONBLOCK);

	log_require(!timerfd_settime(fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL),
		    "watch the wall clock");
	*clock = (struct wall_clock){ .fd = fd, .offset_ns = read_offset() };
}

bool wall_clock_update(struct wall_clock *clock)
{
	uint64_t expirations, before_ns = clock->offset_ns;

	(void)!read(clock->fd, &expirations, sizeof(expirations));
	clock->offset_ns = read_offset();
	if (!is_clock_step((int64_t)(clock->offset_ns - before_ns)))
		return false;
	clock->set_at_ns = clock_ns(CLOCK_MONOTONIC);
	clock->offset_before_ns = before_ns;
	return true;
}

uint64_t wall_clock_at(const struct wall_clock *clock, uint64_t monotonic_ns)
{
	return monotonic_ns +
	       (monotonic_ns < clock->set_at_ns ? clock->offset_before_ns : clock->offset_ns);
}

void wall_clock_close(struct wall_clock *clock)
{
	close(clock->fd);
}

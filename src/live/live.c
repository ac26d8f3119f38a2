#include "live/live.h"

#include "live/collect.h"
#include "system/machine.h"
#include "util/log.h"
#include "util/thread.h"

#include <malloc.h>
#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

/*
 * This is glibc's initial value. Unless it is set, glibc raises it and the trim threshold whenever
 * a larger block is freed, and each thread's heap then stays as large as in its busiest window.
 */
#define MMAP_THRESHOLD_BYTES (128 << 10)

struct live {
	struct source source;
	struct collect_context context;
	pthread_t thread;
	bool started;
	int end_window_fd; /* an eventfd, by which any thread asks for the window to end */
	_Atomic bool stop_wanted;
};

/*
 * Wakes early if the stack table is filling, or the wall clock is set. Returns whether the window
 * was asked to end.
 */
static bool sleep_until(struct live *live, uint64_t until)
{
	struct timespec pause =
		timespec_from_ns(MAX((int64_t)(until - clock_ns(CLOCK_MONOTONIC)), 0));
	struct pollfd watched[] = {
		{ .fd = live->end_window_fd, .events = POLLIN },
		{ .fd = stack_service_fd(&live->context.stacks), .events = POLLIN },
		{ .fd = live->context.clock.fd, .events = POLLIN },
	};
	eventfd_t requests = 0;

	ppoll(watched, ARRAY_SIZE(watched), &pause, NULL);
	eventfd_read(live->end_window_fd, &requests);
	return requests;
}

/* Edges stay at multiples of the interval. An edge that was slept through is skipped. */
static uint64_t next_edge_after(const struct collect_context *context, uint64_t now)
{
	uint64_t interval = context->query->interval_ns;

	return interval ? now + interval - (now - context->start_ns) % interval : UINT64_MAX;
}

static void *collector_thread(void *argument)
{
	struct live *live = argument;
	struct collect_context *context = &live->context;
	uint64_t duration = context->query->duration_ns;
	uint64_t end = duration ? context->start_ns + duration : UINT64_MAX;
	uint64_t next_edge = next_edge_after(context, context->start_ns);
	bool last = false;

	thread_raise_priority(0);
	while (!last) {
		uint64_t poll_at = collect_poll(context);
		bool asked = sleep_until(live, MIN(poll_at, MIN(next_edge, end)));
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		last = live->stop_wanted || now >= end;
		if (asked || last || now >= next_edge) {
			collect_end_window(context, last);
			next_edge = next_edge_after(context, now);
		}
	}
	return NULL;
}

static void describe_origin(struct origin *origin, const struct snapshot *first)
{
	snprintf(origin->host, sizeof(origin->host), "%s", first->host);
	snprintf(origin->kernel, sizeof(origin->kernel), "%s", machine_identity()->kernel);
	origin->cpus = sysconf(_SC_NPROCESSORS_ONLN);
	origin->wall_ns = first->wall_ns;
	origin->measured = first->measured;
}

static int live_start(struct source *source)
{
	struct live *live = (struct live *)source;
	int err;

	collect_begin(&live->context);
	describe_origin(&source->origin, live->context.window);
	err = thread_start(&live->thread, collector_thread, live, "reading the kernel's tables");
	live->started = !err;
	return err;
}

static enum source_status live_next(struct source *source, struct snapshot **snapshot)
{
	struct live *live = (struct live *)source;
	enum source_status status = window_queue_take(&live->context.queue, snapshot);

	if (*snapshot)
		collect_symbolize(&live->context, *snapshot);
	return status;
}

static void live_end_window(struct source *source, bool last)
{
	struct live *live = (struct live *)source;

	if (last)
		live->stop_wanted = true;
	eventfd_write(live->end_window_fd, 1);
}

static void live_close(struct source *source)
{
	struct live *live = (struct live *)source;

	if (live->started) {
		live_end_window(source, true);
		pthread_join(live->thread, NULL);
	}
	collect_close(&live->context);
	close(live->end_window_fd);
	free(live);
}

struct source *live_open(const struct query *query, const struct live_settings *settings)
{
	struct live *live = mem_alloc(1, sizeof(*live));

	mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD_BYTES);
	live->end_window_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	log_require(live->end_window_fd >= 0, "create an eventfd");
	if (collect_open(&live->context, query, settings)) {
		live_close(&live->source);
		return NULL;
	}
	live->source = (struct source){ .fd = live->context.queue.queue.fd,
					.start = live_start,
					.next = live_next,
					.end_window = live_end_window,
					.close = live_close };
	return &live->source;
}

#include "live/live.h"

#include "live/collectors/tracer.h"
#include "live/harvest.h"
#include "live/stacks/unwinder.h"
#include "live/window_queue.h"
#include "symbols/symbolize.h"
#include "system/machine.h"
#include "util/budget.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/thread.h"
#include "util/units.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* An event is held back this long, in case one that ended before it is still on its way. */
#define REORDER_NS (100 * NS_PER_MS)

#define TYPICAL_CULPRITS 2
#define BUSY_RING_PAUSE_NS (20 * NS_PER_MS)

struct live {
	struct source source;
	const struct query *query;
	struct probes probes;
	struct unwinder *unwinder;   /* or NULL */
	struct sampler *sampler;     /* or NULL */
	struct tracer *tracer;	     /* or NULL */
	struct harvester *harvester; /* these three are the collector's alone, once it runs */
	struct window_queue queue;
	struct wall_clock clock;
	uint64_t start_ns;
	struct snapshot *losses;   /* in naming trace events, since the last window was taken */
	_Atomic uint64_t named_ns; /* no frame from before this still points to a file */
	pthread_t collector;
	bool started;
	int cut_wanted; /* an event descriptor */
	_Atomic bool stop_wanted;
};

static void deliver_events(struct live *live, uint64_t until_ns, bool last)
{
	size_t event_bytes =
		sizeof(struct trace_event) + live->query->chain_depth * sizeof(struct frame) +
		((live->query->sections & SECTION(BLAME)) ? TYPICAL_CULPRITS * sizeof(struct row)
							  : 0);
	size_t max = MIN(live->probes.config.events.max, budget_share() / event_bytes);
	size_t room = max - MIN(max, live->queue.batched_entries);
	struct events *events = tracer_release(live->tracer, harvester_culprits(live->harvester),
					       until_ns, room, last);

	if (events)
		window_queue_put_batch(&live->queue, events_batch(events));
}

/* A window follows all its trace events, so that a recording has them if it has the window. */
static void deliver_window(struct live *live, bool last)
{
	struct snapshot *window = harvester_cut(live->harvester);

	if (live->unwinder)
		unwinder_take_losses(live->unwinder, window);
	if (live->tracer) {
		deliver_events(live, window->end_ns, last);
		tracer_take_losses(live->tracer, window);
	}
	window_queue_put(&live->queue, window, last);
}

/* Returns when to do so again. */
static uint64_t poll_tables(struct live *live)
{
	uint64_t before = clock_ns(CLOCK_MONOTONIC), pause = harvester_poll(live->harvester);

	if (live->sampler)
		sampler_evict(live->sampler, live->named_ns);
	if (live->tracer) {
		tracer_evict(live->tracer, live->named_ns);
		deliver_events(live, before - REORDER_NS, false);
		if (tracer_is_busy(live->tracer))
			pause = MIN(pause, BUSY_RING_PAUSE_NS);
	}
	return clock_ns(CLOCK_MONOTONIC) + pause;
}

/*
 * Wakes early if the sampler's tables are filling, or the clock is set. Returns whether a cut was
 * asked for, and if so whether it is the last.
 */
static bool sleep_until(struct live *live, uint64_t until, bool *last)
{
	struct timespec pause =
		timespec_from_ns(MAX((int64_t)(until - clock_ns(CLOCK_MONOTONIC)), 0));
	struct pollfd watched[] = {
		{ .fd = live->cut_wanted, .events = POLLIN },
		{ .fd = live->sampler ? sampler_fd(live->sampler) : -1, .events = POLLIN },
		{ .fd = live->clock.fd, .events = POLLIN },
	};
	eventfd_t cuts = 0;

	ppoll(watched, ARRAY_SIZE(watched), &pause, NULL);
	eventfd_read(live->cut_wanted, &cuts);
	*last = live->stop_wanted;
	return cuts;
}

/* Intervals keep to their grid, and one that was slept through is not made up for. */
static uint64_t next_cut_after(const struct live *live, uint64_t now)
{
	uint64_t interval = live->query->interval_ns;

	return interval ? now + interval - (now - live->start_ns) % interval : UINT64_MAX;
}

static void *collect(void *argument)
{
	struct live *live = argument;
	uint64_t duration = live->query->duration_ns;
	uint64_t end = duration ? live->start_ns + duration : UINT64_MAX;
	uint64_t next_cut = next_cut_after(live, live->start_ns);
	bool last = false;

	thread_raise_priority(0);
	while (!last) {
		uint64_t poll_at = poll_tables(live);
		bool asked = sleep_until(live, MIN(poll_at, MIN(next_cut, end)), &last);
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		last |= now >= end;
		if (asked || last || now >= next_cut) {
			deliver_window(live, last);
			next_cut = next_cut_after(live, now);
		}
	}
	if (live->sampler)
		sampler_stop(live->sampler);
	probes_detach(&live->probes);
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
	const struct snapshot *first = harvester_begin(live->harvester);
	int err;

	describe_origin(&source->origin, first);
	live->start_ns = first->start_ns;
	if (live->tracer)
		tracer_begin(live->tracer, live->start_ns);
	err = thread_start(&live->collector, collect, live, "reading the kernel's tables");
	live->started = !err;
	return err;
}

/* Symbols are read here, so that the collector thread never waits for them. */
static enum source_status live_next(struct source *source, struct snapshot **snapshot)
{
	struct live *live = (struct live *)source;
	enum source_status status = window_queue_take(&live->queue, snapshot);
	struct snapshot *taken = *snapshot;

	if (status == SOURCE_BATCH)
		symbolize_events(taken->events, live->losses);
	if (status == SOURCE_BATCH && taken->events->count && !live->sampler)
		live->named_ns = taken->events->at->end_ns;
	if (status < SOURCE_WINDOW)
		return status;
	snapshot_add_losses(taken, live->losses);
	snapshot_free(live->losses);
	live->losses = snapshot_new();
	if (taken->profile)
		symbolize_profile(taken, &live->query->sampling, NULL, NULL);
	live->named_ns = taken->end_ns;
	return status;
}

static void live_cut(struct source *source, bool last)
{
	struct live *live = (struct live *)source;

	if (last)
		live->stop_wanted = true;
	eventfd_write(live->cut_wanted, 1);
}

static void live_close(struct source *source)
{
	struct live *live = (struct live *)source;

	if (live->started) {
		live_cut(source, true);
		pthread_join(live->collector, NULL);
	}
	window_queue_release(&live->queue);
	snapshot_free(live->losses);
	tracer_close(live->tracer);
	harvester_free(live->harvester);
	sampler_close(live->sampler);
	unwinder_close(live->unwinder);
	probes_close(&live->probes);
	wall_clock_close(&live->clock);
	close(live->cut_wanted);
	free(live);
}

static int open_kernel_side(struct live *live)
{
	int err = probes_open(&live->probes, live->query);

	if (!err && live->probes.config.unwind) {
		live->unwinder = unwinder_open(&live->probes, live->query);
		err = live->unwinder ? 0 : -ENODEV;
	}
	if (!err && (live->query->sections & SECTION(PROFILE))) {
		live->sampler = sampler_open(&live->probes, live->query);
		err = live->sampler ? 0 : -ENODEV;
	}
	if (!err && live->query->events) {
		live->tracer = tracer_open(&live->probes, &live->clock, live->query);
		err = live->tracer ? 0 : -ENODEV;
	}
	return err;
}

struct source *live_open(const struct query *query, const struct live_settings *settings)
{
	int cut_wanted = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	struct live *live;

	if (cut_wanted < 0) {
		log_error("cannot make an event descriptor: %s", strerror(errno));
		return NULL;
	}
	live = mem_alloc(1, sizeof(*live));
	queue_init(&live->queue.queue);
	live->source = (struct source){ .fd = live->queue.queue.fd,
					.start = live_start,
					.next = live_next,
					.end_window = live_cut,
					.close = live_close };
	live->queue.keeps_each = query->each_window;
	live->queue.filter = query->keeps_all_tasks ? NULL : query->filter;
	live->query = query;
	live->probes.settings = settings;
	live->losses = snapshot_new();
	live->cut_wanted = cut_wanted;
	wall_clock_open(&live->clock);
	if (open_kernel_side(live)) {
		live_close(&live->source);
		return NULL;
	}
	live->harvester = harvester_new(&live->probes, live->sampler, &live->clock, query);
	live->queue.max_rows = harvester_max_rows(live->harvester);
	return &live->source;
}

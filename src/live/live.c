#include "live/live.h"

#include "live/harvest.h"
#include "live/naming.h"
#include "model/bound.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/units.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

/* When the output stalls for longer than this many windows, later ones are merged. */
#define QUEUE_LENGTH 64

/* The collector must get a CPU on a machine that has none to spare. */
#define COLLECTOR_NICE (-20)

struct live {
	struct source source;
	const struct request *request;
	struct probes probes;
	struct sampler *sampler;     /* or NULL */
	struct harvester *harvester; /* the collector's alone, once it runs */
	uint64_t start_ns;
	pthread_t collector;
	bool started;
	int cut_wanted; /* an event descriptor */

	pthread_mutex_t lock; /* over what follows */
	bool stop_wanted;
	bool ended;
	struct snapshot *queue[QUEUE_LENGTH];
	size_t queued;
};

static void deliver(struct live *live, struct snapshot *window, bool last)
{
	pthread_mutex_lock(&live->lock);
	if (live->queued < QUEUE_LENGTH) {
		live->queue[live->queued++] = window;
	} else {
		snapshot_merge(live->queue[QUEUE_LENGTH - 1], window);
		snapshot_bound(live->queue[QUEUE_LENGTH - 1], harvester_row_limit(live->harvester));
		snapshot_free(window);
	}
	live->ended = last;
	pthread_mutex_unlock(&live->lock);
	eventfd_write(live->source.fd, 1);
}

/*
 * Wakes early if the sampler's tables are filling. Returns whether a cut was asked for, and if so
 * whether it is the last.
 */
static bool sleep_until(struct live *live, uint64_t until, bool *last)
{
	struct timespec pause =
		timespec_from_ns(MAX((int64_t)(until - clock_ns(CLOCK_MONOTONIC)), 0));
	struct pollfd watched[] = {
		{ .fd = live->cut_wanted, .events = POLLIN },
		{ .fd = live->sampler ? sampler_fd(live->sampler) : -1, .events = POLLIN },
	};
	eventfd_t cuts = 0;

	ppoll(watched, ARRAY_SIZE(watched), &pause, NULL);
	pthread_mutex_lock(&live->lock);
	eventfd_read(live->cut_wanted, &cuts);
	*last = live->stop_wanted;
	pthread_mutex_unlock(&live->lock);
	return cuts;
}

/* Intervals keep to their grid, and one that was slept through is not made up for. */
static uint64_t next_cut_after(const struct live *live, uint64_t now)
{
	uint64_t interval = live->request->interval_ns;

	return interval ? now + interval - (now - live->start_ns) % interval : UINT64_MAX;
}

static void *collect(void *argument)
{
	struct live *live = argument;
	uint64_t duration = live->request->duration_ns;
	uint64_t end = duration ? live->start_ns + duration : UINT64_MAX;
	uint64_t next_cut = next_cut_after(live, live->start_ns);
	bool last = false;

	setpriority(PRIO_PROCESS, gettid(), COLLECTOR_NICE);
	while (!last) {
		uint64_t tend_at = harvester_tend(live->harvester) + clock_ns(CLOCK_MONOTONIC);
		bool asked = sleep_until(live, MIN(tend_at, MIN(next_cut, end)), &last);
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		last |= now >= end;
		if (asked || last || now >= next_cut) {
			deliver(live, harvester_cut(live->harvester), last);
			next_cut = next_cut_after(live, now);
		}
	}
	if (live->sampler)
		sampler_stop(live->sampler);
	probes_detach(&live->probes);
	return NULL;
}

static int live_start(struct source *source)
{
	struct live *live = (struct live *)source;
	int err;

	live->start_ns = harvester_begin(live->harvester);
	err = pthread_create(&live->collector, NULL, collect, live);
	live->started = !err;
	return -err;
}

static enum source_status live_next(struct source *source, struct snapshot **snapshot)
{
	struct live *live = (struct live *)source;
	enum source_status status = SOURCE_WAIT;
	eventfd_t count;

	eventfd_read(source->fd, &count);
	pthread_mutex_lock(&live->lock);
	if (live->queued) {
		*snapshot = live->queue[0];
		live->queued--;
		memmove(live->queue, live->queue + 1, live->queued * sizeof(struct snapshot *));
		status = live->ended && !live->queued ? SOURCE_LAST : SOURCE_WINDOW;
	}
	if (live->queued)
		eventfd_write(source->fd, 1);
	pthread_mutex_unlock(&live->lock);
	/* Here, so that the collector never waits for symbols. */
	if (status != SOURCE_WAIT && (*snapshot)->profile)
		naming_finish(*snapshot, &live->request->sampling);
	return status;
}

static void live_cut(struct source *source, bool last)
{
	struct live *live = (struct live *)source;

	pthread_mutex_lock(&live->lock);
	live->stop_wanted |= last;
	eventfd_write(live->cut_wanted, 1);
	pthread_mutex_unlock(&live->lock);
}

static void live_close(struct source *source)
{
	struct live *live = (struct live *)source;

	if (live->started) {
		live_cut(source, true);
		pthread_join(live->collector, NULL);
	}
	for (size_t i = 0; i < live->queued; i++)
		snapshot_free(live->queue[i]);
	harvester_free(live->harvester);
	sampler_close(live->sampler);
	probes_close(&live->probes);
	close(live->cut_wanted);
	close(source->fd);
	free(live);
}

static int open_kernel_side(struct live *live)
{
	int err = probes_open(&live->probes, live->request);

	if (err || !live->request->sampling.events.count)
		return err;
	live->sampler = sampler_open(&live->probes, live->request);
	return live->sampler ? 0 : -ENODEV;
}

struct source *live_open(const struct request *request)
{
	int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	int cut_wanted = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	struct live *live;

	if (fd < 0 || cut_wanted < 0) {
		log_error("cannot make an event descriptor: %s", strerror(errno));
		return NULL;
	}
	live = mem_alloc(1, sizeof(*live));
	live->source = (struct source){ fd, live_start, live_next, live_cut, live_close };
	live->request = request;
	live->cut_wanted = cut_wanted;
	pthread_mutex_init(&live->lock, NULL);
	if (open_kernel_side(live)) {
		live_close(&live->source);
		return NULL;
	}
	live->harvester = harvester_new(&live->probes, live->sampler, request);
	return &live->source;
}

#include "tui/feeds.h"

#include "tui/needs.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/thread.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* A source that is held up by a symbol file has ended its window long before. */
#define HANDOVER_NS (50 * NS_PER_MS)

/* A file is read no further ahead of the screen. */
#define MAX_AHEAD 8

struct feed {
	struct feeds *feeds;
	struct need need;
	struct needs needs;
	struct source *source;
	bool replaced;
};

/* With the lock held. */
static void announce(struct feeds *feeds)
{
	pthread_cond_broadcast(&feeds->changed);
	eventfd_write(feeds->fd, 1);
}

static void deliver(struct feeds *feeds, struct delivery delivery)
{
	pthread_mutex_lock(&feeds->lock);
	*array_push(feeds->inbox, feeds->count, feeds->capacity) = delivery;
	announce(feeds);
	while (delivery.window && feeds->options->of_files && feeds->count > MAX_AHEAD &&
	       !feeds->ending)
		pthread_cond_wait(&feeds->changed, &feeds->lock);
	pthread_mutex_unlock(&feeds->lock);
}

static void deliver_message(const char *text, void *feeds)
{
	deliver(feeds, (struct delivery){ .message = mem_strdup(text) });
}

static struct timespec after(uint64_t ns)
{
	return timespec_from_ns(clock_ns(CLOCK_REALTIME) + ns);
}

/* Returns false if nobody wants more of a file. */
static bool await_source(struct feed *feed)
{
	struct feeds *feeds = feed->feeds;
	bool wanted;

	if (feed->source->fd >= 0)
		poll(&(struct pollfd){ .fd = feed->source->fd, .events = POLLIN }, 1, -1);
	pthread_mutex_lock(&feeds->lock);
	if (feed->replaced) {
		feed->replaced = false;
		feeds->handed_over = true;
		pthread_cond_broadcast(&feeds->changed);
	}
	wanted = feed->source->fd >= 0 || !feeds->ending;
	pthread_mutex_unlock(&feeds->lock);
	return wanted;
}

static enum source_status pass_on(struct feed *feed)
{
	struct parcel parcel;
	enum source_status status = feed->source->next(feed->source, &parcel);

	events_free(parcel.events);
	if (parcel.window) {
		snapshot_coalesce(parcel.window);
		filter_apply(feed->feeds->options->query->filter, parcel.window);
		deliver(feed->feeds,
			(struct delivery){ .window = parcel.window, .need = feed->need });
	}
	return status;
}

static void feed_free(struct feed *feed)
{
	if (feed->source)
		feed->source->close(feed->source);
	free(feed->needs.cgroup);
	free(feed);
}

void feeds_job_done(struct feeds *feeds, bool vital)
{
	pthread_mutex_lock(&feeds->lock);
	feeds->threads--;
	feeds->vital_threads -= vital;
	pthread_cond_broadcast(&feeds->changed);
	pthread_mutex_unlock(&feeds->lock);
}

static void *pump(void *argument)
{
	struct feed *feed = argument;
	struct feeds *feeds = feed->feeds;
	enum source_status status = SOURCE_WAIT;

	while (status < SOURCE_LAST && await_source(feed))
		status = pass_on(feed);
	pthread_mutex_lock(&feeds->lock);
	if (feeds->options->of_files) {
		feeds->news.busy = false;
		feeds->news.failed = status == SOURCE_FAILED;
		announce(feeds);
	}
	pthread_mutex_unlock(&feeds->lock);
	feed_free(feed);
	feeds_job_done(feeds, false);
	return NULL;
}

/* With the lock held. */
static void end_current(struct feeds *feeds)
{
	if (feeds->current) {
		feeds->current->replaced = true;
		feeds->current->source->end_window(feeds->current->source, true);
	}
	feeds->handed_over = !feeds->current;
	feeds->current = NULL;
}

static bool take_over(struct feed *feed)
{
	struct timespec deadline = after(HANDOVER_NS);
	struct feeds *feeds = feed->feeds;
	bool started = feed->source;

	pthread_mutex_lock(&feeds->lock);
	if (started)
		end_current(feeds);
	while (started && !feeds->handed_over &&
	       !pthread_cond_timedwait(&feeds->changed, &feeds->lock, &deadline))
		continue;
	pthread_mutex_unlock(&feeds->lock);
	started = started && !feed->source->start(feed->source);
	pthread_mutex_lock(&feeds->lock);
	feeds->current = started ? feed : feeds->current;
	feeds->news = (struct feed_news){ .started = started, .failed = !started };
	if (feeds->ending)
		end_current(feeds);
	announce(feeds);
	pthread_mutex_unlock(&feeds->lock);
	return started;
}

static void open_source(struct feed *feed)
{
	const struct screen_options *options = feed->feeds->options;

	feed->source = options->open(&feed->needs.query, options->context);
}

static void *open_and_pump(void *argument)
{
	struct feed *feed = argument;
	struct feeds *feeds = feed->feeds;

	open_source(feed);
	if (take_over(feed))
		return pump(feed);
	feed_free(feed);
	feeds_job_done(feeds, false);
	return NULL;
}

bool feeds_spawn(struct feeds *feeds, void *(*job)(void *), void *argument, bool vital)
{
	pthread_t thread;

	pthread_mutex_lock(&feeds->lock);
	feeds->threads++;
	feeds->vital_threads += vital;
	pthread_mutex_unlock(&feeds->lock);
	if (!thread_start(&thread, job, argument, vital ? "saving" : "the screen's data"))
		return !pthread_detach(thread);
	feeds_job_done(feeds, vital);
	return false;
}

static struct feed *feed_new(struct feeds *feeds, struct need need, const struct row *subject,
			     unsigned int by)
{
	struct feed *feed = mem_alloc(1, sizeof(*feed));

	feed->feeds = feeds;
	feed->need = feeds->asked = need;
	needs_fill(&feed->needs, feeds->options, need.kind, subject, by);
	return feed;
}

bool feeds_begin(struct feeds *feeds, const struct screen_options *options, struct need need)
{
	enum source_status status = SOURCE_WAIT;
	struct feed *feed;

	*feeds = (struct feeds){ .options = options,
				 .fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .changed = PTHREAD_COND_INITIALIZER };
	feed = feed_new(feeds, need, NULL, 0);
	open_source(feed);
	if (!feed->source || feed->source->start(feed->source))
		status = SOURCE_FAILED;
	else if (options->of_files)
		status = pass_on(feed);
	if (status != SOURCE_FAILED) {
		feeds->origin = feed->source->origin;
		feeds->current = options->of_files ? NULL : feed;
		feeds->news =
			(struct feed_news){ .started = true, .busy = status == SOURCE_WINDOW };
		if (!options->of_files)
			log_note("Measuring... q quits.");
		log_divert(deliver_message, feeds);
	}
	if (status < SOURCE_LAST && feeds_spawn(feeds, pump, feed, false))
		return true;
	feeds->current = NULL;
	feed_free(feed);
	return status == SOURCE_LAST;
}

void feeds_want(struct feeds *feeds, struct need need, const struct row *subject, unsigned int by)
{
	struct feed *feed;
	bool may_open;

	if (need.kind == feeds->asked.kind && need.subject == feeds->asked.subject)
		return;
	pthread_mutex_lock(&feeds->lock);
	may_open = !feeds->news.busy;
	feeds->news.busy = true;
	feeds->news.failed &= !may_open;
	pthread_mutex_unlock(&feeds->lock);
	if (!may_open)
		return;
	feed = feed_new(feeds, need, subject, by);
	if (!feeds_spawn(feeds, open_and_pump, feed, false)) {
		take_over(feed);
		feed_free(feed);
	}
}

void feeds_cut(struct feeds *feeds)
{
	pthread_mutex_lock(&feeds->lock);
	if (feeds->current)
		feeds->current->source->end_window(feeds->current->source, false);
	pthread_mutex_unlock(&feeds->lock);
}

struct delivery *feeds_take(struct feeds *feeds, size_t *count, struct feed_news *news)
{
	struct delivery *all;

	eventfd_read(feeds->fd, &(eventfd_t){ 0 });
	pthread_mutex_lock(&feeds->lock);
	all = feeds->inbox;
	*count = feeds->count;
	*news = feeds->news;
	feeds->inbox = NULL;
	feeds->count = feeds->capacity = 0;
	feeds->news.started = false;
	pthread_cond_broadcast(&feeds->changed);
	pthread_mutex_unlock(&feeds->lock);
	return all;
}

void feeds_stop(struct feeds *feeds)
{
	pthread_mutex_lock(&feeds->lock);
	feeds->ending = true;
	end_current(feeds);
	pthread_cond_broadcast(&feeds->changed);
	pthread_mutex_unlock(&feeds->lock);
}

bool feeds_end(struct feeds *feeds, uint64_t patience_ns)
{
	struct timespec deadline = after(patience_ns);
	bool ended;

	pthread_mutex_lock(&feeds->lock);
	while (feeds->vital_threads)
		pthread_cond_wait(&feeds->changed, &feeds->lock);
	while (feeds->threads && !pthread_cond_timedwait(&feeds->changed, &feeds->lock, &deadline))
		continue;
	ended = !feeds->threads;
	pthread_mutex_unlock(&feeds->lock);
	return ended;
}

void feeds_release(struct feeds *feeds)
{
	log_divert(NULL, NULL);
	for (size_t i = 0; i < feeds->count; i++) {
		snapshot_free(feeds->inbox[i].window);
		free(feeds->inbox[i].message);
	}
	free(feeds->inbox);
	close(feeds->fd);
}

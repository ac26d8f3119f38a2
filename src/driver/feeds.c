#include "driver/feeds.h"

#include "driver/driver.h"
#include "util/cleanup.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/thread.h"

#include <unistd.h>

/* The old source's thread may be busy with a symbol file, long after its window has ended. */
#define HANDOVER_NS (50 * NS_PER_MS)

/* A file is read at most this many windows ahead of the caller. */
#define MAX_AHEAD 8

struct feed {
	struct sink sink;
	struct feeds *feeds;
	struct feed_query *query;
	struct source *source;
	bool replaced;
};

static void push_message(const char *text, void *feeds)
{
	queue_push(&((struct feeds *)feeds)->items,
		   mem_new(struct feed_item, .message = mem_strdup(text)));
}

static struct timespec after(uint64_t ns)
{
	return timespec_from_ns(clock_ns(CLOCK_REALTIME) + ns);
}

/* A replaced source wakes when its last window has ended. Returns false to abandon a file. */
static bool wake(struct sink *sink)
{
	struct feed *feed = (struct feed *)sink;
	struct feeds *feeds = feed->feeds;

	guard(&feeds->lock);
	if (feed->replaced) {
		feed->replaced = false;
		feeds->handed_over = true;
		pthread_cond_broadcast(&feeds->changed);
	}
	return feed->source->fd >= 0 || !feeds->ending;
}

static bool put(struct sink *sink, struct snapshot *snapshot, enum source_status status)
{
	struct feed *feed = (struct feed *)sink;
	struct feeds *feeds = feed->feeds;

	if (status == SOURCE_BATCH) {
		snapshot_free(snapshot);
		return true;
	}
	snapshot_coalesce(snapshot);
	if (!feed->query->query.follows_wakers)
		snapshot_filter(snapshot, feeds->options.filter);
	queue_push(&feeds->items, mem_new(struct feed_item, snapshot, .tag = feed->query->tag));
	if (feeds->options.of_files)
		queue_wait_for_room(&feeds->items, MAX_AHEAD);
	return true;
}

static void feed_free(struct feed *feed)
{
	if (feed->source)
		feed->source->close(feed->source);
	names_free(&feed->query->names);
	free(feed->query);
	free(feed);
}

void feeds_job_done(struct feeds *feeds, bool vital)
{
	guard(&feeds->lock);
	feeds->threads--;
	feeds->vital_threads -= vital;
	pthread_cond_broadcast(&feeds->changed);
}

static void *pump(void *argument)
{
	struct feed *feed = argument;
	struct feeds *feeds = feed->feeds;
	enum source_status status = driver_run(feed->source, &feed->sink);

	pthread_mutex_lock(&feeds->lock);
	if (feeds->options.of_files) {
		feeds->state.busy = false;
		feeds->state.failed = status == SOURCE_FAILED;
		queue_wake(&feeds->items);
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
	feeds->state = (struct feed_state){ .started = started, .failed = !started };
	if (feeds->ending)
		end_current(feeds);
	queue_wake(&feeds->items);
	pthread_mutex_unlock(&feeds->lock);
	return started;
}

static void open_source(struct feed *feed)
{
	const struct feeds_options *options = &feed->feeds->options;

	feed->source = options->open(&feed->query->query, options->context);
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

static struct feed *feed_new(struct feeds *feeds, struct feed_query *query)
{
	return mem_new(struct feed, { .put = put, .wake = wake }, feeds, .query = query);
}

bool feeds_begin(struct feeds *feeds, struct feeds_options options, struct feed_query *query)
{
	enum source_status status = SOURCE_WAIT;
	struct feed *feed = feed_new(feeds, query);

	*feeds = (struct feeds){ .options = options,
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .changed = PTHREAD_COND_INITIALIZER };
	queue_init(&feeds->items);
	open_source(feed);
	if (!feed->source || feed->source->start(feed->source))
		status = SOURCE_FAILED;
	else if (options.of_files)
		status = driver_step(feed->source, &feed->sink);
	if (status != SOURCE_FAILED) {
		feeds->origin = feed->source->origin;
		feeds->current = options.of_files ? NULL : feed;
		feeds->state =
			(struct feed_state){ .started = true, .busy = status == SOURCE_WINDOW };
		if (!options.of_files)
			log_note("Measuring... q quits.");
		log_divert(push_message, feeds);
	}
	if (status < SOURCE_LAST && feeds_spawn(feeds, pump, feed, false))
		return true;
	feeds->current = NULL;
	feed_free(feed);
	return status == SOURCE_LAST;
}

bool feeds_reserve(struct feeds *feeds)
{
	bool may_open;

	guard(&feeds->lock);
	may_open = !feeds->state.busy;
	feeds->state.busy = true;
	feeds->state.failed &= !may_open;
	return may_open;
}

void feeds_switch(struct feeds *feeds, struct feed_query *query)
{
	struct feed *feed = feed_new(feeds, query);

	if (!feeds_spawn(feeds, open_and_pump, feed, false)) {
		take_over(feed);
		feed_free(feed);
	}
}

void feeds_end_window(struct feeds *feeds)
{
	guard(&feeds->lock);
	if (feeds->current)
		feeds->current->source->end_window(feeds->current->source, false);
}

/* The state changes only under the lock, so no item is left behind and no wakeup is lost. */
struct feed_item *feeds_take(struct feeds *feeds, size_t *count, struct feed_state *state)
{
	struct feed_item *all = NULL;

	*count = 0;
	guard(&feeds->lock);
	for (struct feed_item *item; (item = queue_pop(&feeds->items)); free(item))
		*array_push(all, *count) = *item;
	*state = feeds->state;
	feeds->state.started = false;
	return all;
}

void feeds_stop(struct feeds *feeds)
{
	pthread_mutex_lock(&feeds->lock);
	feeds->ending = true;
	end_current(feeds);
	pthread_cond_broadcast(&feeds->changed);
	pthread_mutex_unlock(&feeds->lock);
	queue_close(&feeds->items);
}

bool feeds_end(struct feeds *feeds, uint64_t timeout_ns)
{
	struct timespec deadline = after(timeout_ns);

	guard(&feeds->lock);
	while (feeds->vital_threads)
		pthread_cond_wait(&feeds->changed, &feeds->lock);
	while (feeds->threads && !pthread_cond_timedwait(&feeds->changed, &feeds->lock, &deadline))
		continue;
	return !feeds->threads;
}

static void item_free(void *item)
{
	snapshot_free(((struct feed_item *)item)->window);
	free(((struct feed_item *)item)->message);
	free(item);
}

void feeds_release(struct feeds *feeds)
{
	log_divert(NULL, NULL);
	queue_release(&feeds->items, item_free);
}

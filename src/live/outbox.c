#include "live/outbox.h"

#include "model/evict.h"
#include "util/budget.h"
#include "util/mem.h"

#include <string.h>
#include <sys/eventfd.h>

#define MAX_WINDOWS 64

/* The merged window goes last, since it now ends after the trace events that followed it. */
static struct snapshot *merge_with_newest(struct outbox *outbox, struct snapshot *window,
					  const struct harvester *harvester)
{
	struct parcel *newest = &outbox->parcels[outbox->count - 1];
	struct snapshot *merged;

	while (!newest->window)
		newest--;
	merged = newest->window;
	outbox->count--;
	outbox->windows--;
	outbox->bytes -= snapshot_bytes(merged);
	memmove(newest, newest + 1, (outbox->parcels + outbox->count - newest) * sizeof(*newest));
	snapshot_merge(merged, window);
	harvester_bound(harvester, merged);
	snapshot_free(window);
	return merged;
}

void outbox_put_window(struct outbox *outbox, struct snapshot *window,
		       const struct harvester *harvester, bool last)
{
	pthread_mutex_lock(&outbox->lock);
	if ((outbox->windows >= MAX_WINDOWS && !outbox->keeps_each) ||
	    outbox->bytes > budget_share() / 2)
		window = merge_with_newest(outbox, window, harvester);
	*array_push(outbox->parcels, outbox->count, outbox->capacity) =
		(struct parcel){ .window = window };
	outbox->windows++;
	outbox->bytes += snapshot_bytes(window);
	outbox->ended = last;
	pthread_mutex_unlock(&outbox->lock);
	eventfd_write(outbox->fd, 1);
}

void outbox_put_events(struct outbox *outbox, struct events *events)
{
	if (!events)
		return;
	pthread_mutex_lock(&outbox->lock);
	*array_push(outbox->parcels, outbox->count, outbox->capacity) =
		(struct parcel){ .events = events };
	outbox->events += events->count;
	pthread_mutex_unlock(&outbox->lock);
	eventfd_write(outbox->fd, 1);
}

size_t outbox_events(struct outbox *outbox)
{
	size_t count;

	pthread_mutex_lock(&outbox->lock);
	count = outbox->events;
	pthread_mutex_unlock(&outbox->lock);
	return count;
}

static enum source_status take_first(struct outbox *outbox, struct parcel *parcel)
{
	*parcel = outbox->parcels[0];
	memmove(outbox->parcels, outbox->parcels + 1, --outbox->count * sizeof(*parcel));
	if (parcel->events) {
		outbox->events -= parcel->events->count;
		return SOURCE_EVENTS;
	}
	outbox->windows--;
	outbox->bytes -= snapshot_bytes(parcel->window);
	return outbox->ended && !outbox->count ? SOURCE_LAST : SOURCE_WINDOW;
}

enum source_status outbox_take(struct outbox *outbox, struct parcel *parcel)
{
	enum source_status status = SOURCE_WAIT;
	eventfd_t count;

	*parcel = (struct parcel){ 0 };
	eventfd_read(outbox->fd, &count);
	pthread_mutex_lock(&outbox->lock);
	if (outbox->count)
		status = take_first(outbox, parcel);
	if (outbox->count)
		eventfd_write(outbox->fd, 1);
	pthread_mutex_unlock(&outbox->lock);
	return status;
}

void outbox_release(struct outbox *outbox)
{
	for (size_t i = 0; i < outbox->count; i++) {
		snapshot_free(outbox->parcels[i].window);
		events_free(outbox->parcels[i].events);
	}
	free(outbox->parcels);
}

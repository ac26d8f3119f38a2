/* What the collector has finished and the main thread has not taken yet. It is bounded. */
#pragma once

#include "live/harvest.h"

#include <pthread.h>

struct outbox {
	int fd;		 /* readable while it has something */
	bool keeps_each; /* only memory limits the number of windows */
	pthread_mutex_t lock;
	struct parcel *parcels;
	size_t count;
	size_t capacity;
	size_t windows;
	size_t bytes; /* of those */
	size_t events;
	bool ended;
};

/* When the output has stalled for many windows, later ones are merged within the harvester's
 * bounds. */
void outbox_put_window(struct outbox *outbox, struct snapshot *window,
		       const struct harvester *harvester, bool last);

/* They may be NULL. */
void outbox_put_events(struct outbox *outbox, struct events *events);
size_t outbox_events(struct outbox *outbox);

enum source_status outbox_take(struct outbox *outbox, struct parcel *parcel);
void outbox_release(struct outbox *outbox);

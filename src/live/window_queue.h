/* The windows and batches that the collector thread has finished. The queue is bounded. */
#pragma once

#include "model/source.h"
#include "util/queue.h"

struct window_queue {
	struct queue queue;
	bool keeps_each; /* only memory limits the number of windows */
	size_t max_rows; /* these two are for compacting merged windows */
	const struct filter *filter;

	_Atomic size_t windows;
	_Atomic size_t window_bytes;
	_Atomic size_t batched_entries;
	_Atomic size_t batched_bytes;
	struct snapshot *_Atomic last;
};

/* If the output has stalled for many windows, the new one is merged with the one before it. */
void window_queue_put(struct window_queue *queue, struct snapshot *window, bool last);

void window_queue_put_batch(struct window_queue *queue, struct snapshot *batch);
enum source_status window_queue_take(struct window_queue *queue, struct snapshot **snapshot);
void window_queue_release(struct window_queue *queue);

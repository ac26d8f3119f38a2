#include "live/window_queue.h"

#include "util/budget.h"

#define MAX_WINDOWS 64

static bool is_window(const void *snapshot)
{
	return ((const struct snapshot *)snapshot)->host;
}

static void uncount_window(struct window_queue *queue, const struct snapshot *window)
{
	queue->windows--;
	queue->window_bytes -= snapshot_size(window).bytes;
}

/* The merged window goes to the back, since it now ends after the batches that followed it. */
void window_queue_put(struct window_queue *queue, struct snapshot *window, bool last)
{
	bool is_full = (queue->windows >= MAX_WINDOWS && !queue->keeps_each) ||
		       queue->window_bytes > budget_share() / 2;
	struct snapshot *newest = is_full ? queue_take_back(&queue->queue, is_window) : NULL;

	if (newest) {
		uncount_window(queue, newest);
		snapshot_merge(newest, window);
		snapshot_compact(newest, queue->max_rows, queue->filter);
		snapshot_free(window);
		window = newest;
	}
	queue->windows++;
	queue->window_bytes += snapshot_size(window).bytes;
	queue->last = last ? window : NULL;
	queue_push(&queue->queue, window);
}

void window_queue_put_batch(struct window_queue *queue, struct snapshot *batch)
{
	queue->batched_entries += snapshot_size(batch).entries;
	queue->batched_bytes += snapshot_size(batch).bytes;
	queue_push(&queue->queue, batch);
}

enum source_status window_queue_take(struct window_queue *queue, struct snapshot **snapshot)
{
	*snapshot = queue_pop(&queue->queue);
	if (!*snapshot)
		return SOURCE_WAIT;
	if (!is_window(*snapshot)) {
		queue->batched_entries -= snapshot_size(*snapshot).entries;
		queue->batched_bytes -= snapshot_size(*snapshot).bytes;
		return SOURCE_BATCH;
	}
	uncount_window(queue, *snapshot);
	return *snapshot == queue->last ? SOURCE_LAST : SOURCE_WINDOW;
}

static void free_snapshot(void *snapshot)
{
	snapshot_free(snapshot);
}

void window_queue_release(struct window_queue *queue)
{
	queue_release(&queue->queue, free_snapshot);
}

#include "util/queue.h"

#include "util/cleanup.h"
#include "util/log.h"
#include "util/mem.h"

#include <string.h>
#include <sys/eventfd.h>

void queue_init(struct queue *queue)
{
	*queue = (struct queue){ .fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .shrunk = PTHREAD_COND_INITIALIZER };
	log_require(queue->fd >= 0, "create an eventfd");
}

void queue_wake(struct queue *queue)
{
	eventfd_write(queue->fd, 1);
}

void queue_push(struct queue *queue, void *item)
{
	guard(&queue->lock);
	*array_push(queue->items, queue->count) = item;
	queue_wake(queue);
}

void queue_wait_for_room(struct queue *queue, size_t count)
{
	guard(&queue->lock);
	while (queue->count > count && !queue->is_closed)
		pthread_cond_wait(&queue->shrunk, &queue->lock);
}

/* With the lock held. */
static void *remove_at(struct queue *queue, size_t at)
{
	void *item = queue->items[at];

	memmove(queue->items + at, queue->items + at + 1, (--queue->count - at) * sizeof(void *));
	pthread_cond_broadcast(&queue->shrunk);
	return item;
}

void *queue_pop(struct queue *queue)
{
	void *item;

	guard(&queue->lock);
	item = queue->count ? remove_at(queue, 0) : NULL;
	if (!queue->count)
		eventfd_read(queue->fd, &(eventfd_t){ 0 });
	return item;
}

void *queue_take_back(struct queue *queue, bool (*matches)(const void *item))
{
	guard(&queue->lock);
	for (size_t at = queue->count; at--;) {
		if (matches(queue->items[at]))
			return remove_at(queue, at);
	}
	return NULL;
}

void queue_close(struct queue *queue)
{
	guard(&queue->lock);
	queue->is_closed = true;
	pthread_cond_broadcast(&queue->shrunk);
}

void queue_release(struct queue *queue, void (*free_item)(void *item))
{
	for (size_t i = 0; i < queue->count; i++)
		free_item(queue->items[i]);
	free(queue->items);
	close(queue->fd);
}

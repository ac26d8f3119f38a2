/* A first-in, first-out queue of pointers between threads, with a descriptor to poll. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

struct queue {
	int fd; /* readable while the queue is not empty, and after queue_wake() */
	pthread_mutex_t lock;
	pthread_cond_t shrunk;
	void **items;
	size_t count;
	bool is_closed;
};

void queue_init(struct queue *queue);
void queue_push(struct queue *queue, void *item);

/* Back pressure: blocks until the queue has at most `count` items, or is closed. */
void queue_wait_for_room(struct queue *queue, size_t count);

/* Returns NULL if the queue is empty. */
void *queue_pop(struct queue *queue);

/* Removes the newest item that matches, and returns it or NULL. */
void *queue_take_back(struct queue *queue, bool (*matches)(const void *item));

/* Makes the descriptor readable until the next queue_pop(). */
void queue_wake(struct queue *queue);

/* From now on, no producer waits for room. */
void queue_close(struct queue *queue);

/* Passes each item that is left to `free_item`. */
void queue_release(struct queue *queue, void (*free_item)(void *item));

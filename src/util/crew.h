/* Threads that take jobs from a short queue. The giver does a job itself when the queue is full. */
#pragma once

#include <stddef.h>

struct crew;

/* `member` is below `size`, and is the same for all the jobs of one thread. The giver is 0. */
struct crew *crew_new(size_t size, void (*run)(void *job, size_t member, void *context),
		      void *context);
void crew_give(struct crew *crew, void *job);

/* Returns when every job has ended. */
void crew_finish(struct crew *crew);
void crew_free(struct crew *crew);

/* The thread pool, for jobs that do not depend on one another. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define MAX_THREADS 256

struct pool;

/* The thread count for all parallel work. The default is one for each CPU, up to a limit. */
void pool_set_threads(size_t count);
size_t pool_threads(void);

/*
 * Starts up to `threads` threads; with fewer, the caller's thread does more. `worker` identifies
 * the thread that runs a job: 0 for the caller's, and from 1 to `threads` for the pool's own.
 */
struct pool *pool_new(size_t threads, void (*run)(void *job, size_t worker, void *context),
		      void *context);

/* If many jobs are waiting already, the caller runs one itself. */
void pool_submit(struct pool *pool, void *job);

/* Helps with the jobs, and returns when all have ended. */
void pool_wait(struct pool *pool);
void pool_free(struct pool *pool);

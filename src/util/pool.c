#include "util/pool.h"

#include "util/mem.h"
#include "util/progress.h"
#include "util/units.h"
#include "util/watchdog.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/* The machine has other things to do. */
#define MAX_DEFAULT_THREADS 16
#define REDRAW_NS (100 * NS_PER_MS)

struct pool {
	void (*job)(size_t number, void *context);
	void *context;
	size_t count;
	atomic_size_t next;
	struct progress progress;
};

static size_t chosen_threads;

void pool_set_threads(size_t count)
{
	chosen_threads = count;
}

size_t pool_threads(void)
{
	return chosen_threads ?: (size_t)MIN(sysconf(_SC_NPROCESSORS_ONLN), MAX_DEFAULT_THREADS);
}

static void *work(void *argument)
{
	struct pool *pool = argument;

	for (size_t number; (number = pool->next++) < pool->count; pool->progress.done++)
		pool->job(number, pool->context);
	return NULL;
}

static bool join_soon(pthread_t thread)
{
	struct timespec deadline = timespec_from_ns(clock_ns(CLOCK_REALTIME) + REDRAW_NS);

	return !pthread_timedjoin_np(thread, NULL, &deadline);
}

/* Returns false if the watchdog will not wait for it. */
static bool join(struct pool *pool, pthread_t thread)
{
	while (!join_soon(thread)) {
		if (watchdog_is_impatient())
			return false;
		progress_show(&pool->progress);
	}
	return true;
}

bool pool_run(const char *label, size_t count, void (*job)(size_t number, void *context),
	      void *context)
{
	size_t wanted = MIN(count, pool_threads()), started = 0, joined = 0;
	struct pool *pool = mem_alloc(1, sizeof(*pool));
	pthread_t threads[MAX_THREADS];

	*pool = (struct pool){ .job = job, .context = context, .count = count };
	progress_begin(&pool->progress, label, count);
	while (started < wanted && !pthread_create(&threads[started], NULL, work, pool))
		started++;
	if (!started)
		work(pool);
	while (joined < started && join(pool, threads[joined]))
		joined++;
	progress_end(&pool->progress);
	pool->next = count;
	if (joined == started)
		free(pool);
	return joined == started;
}

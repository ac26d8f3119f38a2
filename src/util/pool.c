#include "util/pool.h"

#include "util/cleanup.h"
#include "util/mem.h"

/* Leaves the rest of a large machine to its workload. */
#define MAX_DEFAULT_THREADS 16
#define BACKLOG_PER_THREAD 3

struct pool {
	void (*run)(void *job, size_t worker, void *context);
	void *context;
	pthread_t threads[MAX_THREADS];
	size_t nr_threads;

	pthread_mutex_t lock; /* protects the fields below */
	pthread_cond_t has_job;
	pthread_cond_t is_idle;
	void **jobs; /* a stack */
	size_t nr_jobs;
	size_t running;
	size_t nr_workers; /* threads that have taken a worker number */
	bool closing;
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

/* Called with the lock held, and drops it while the job runs. */
static void run_one(struct pool *pool, size_t worker)
{
	void *job = pool->jobs[--pool->nr_jobs];

	pool->running++;
	pthread_mutex_unlock(&pool->lock);
	pool->run(job, worker, pool->context);
	pthread_mutex_lock(&pool->lock);
	if (!--pool->running)
		pthread_cond_signal(&pool->is_idle);
}

static void *work(void *argument)
{
	struct pool *pool = argument;

	guard(&pool->lock);
	for (size_t worker = ++pool->nr_workers; !pool->closing;) {
		if (pool->nr_jobs)
			run_one(pool, worker);
		else
			pthread_cond_wait(&pool->has_job, &pool->lock);
	}
	return NULL;
}

struct pool *pool_new(size_t threads, void (*run)(void *job, size_t worker, void *context),
		      void *context)
{
	struct pool *pool =
		mem_new(struct pool, run, context, .lock = PTHREAD_MUTEX_INITIALIZER,
			.has_job = PTHREAD_COND_INITIALIZER, .is_idle = PTHREAD_COND_INITIALIZER);

	while (pool->nr_threads < threads &&
	       !pthread_create(&pool->threads[pool->nr_threads], NULL, work, pool))
		pool->nr_threads++;
	return pool;
}

void pool_submit(struct pool *pool, void *job)
{
	guard(&pool->lock);
	*array_push(pool->jobs, pool->nr_jobs) = job;
	if (pool->nr_jobs > pool->nr_threads * BACKLOG_PER_THREAD)
		run_one(pool, 0);
	else
		pthread_cond_signal(&pool->has_job);
}

void pool_wait(struct pool *pool)
{
	guard(&pool->lock);
	while (pool->nr_jobs)
		run_one(pool, 0);
	while (pool->running)
		pthread_cond_wait(&pool->is_idle, &pool->lock);
}

void pool_free(struct pool *pool)
{
	pool_wait(pool);
	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->has_job);
	pthread_mutex_unlock(&pool->lock);
	for (size_t i = 0; i < pool->nr_threads; i++)
		pthread_join(pool->threads[i], NULL);
	free(pool->jobs);
	free(pool);
}

#include "util/crew.h"

#include "util/mem.h"

#include <pthread.h>
#include <stdbool.h>

#define JOBS_PER_THREAD 3

struct crew {
	void (*run)(void *job, size_t member, void *context);
	void *context;
	pthread_t *threads;
	size_t nr_threads;

	pthread_mutex_t lock;
	pthread_cond_t has_job;
	pthread_cond_t is_idle;
	void **queue;
	size_t queued;
	size_t running;
	size_t members; /* that have taken their number */
	bool leaving;
};

/* With the lock held. */
static void run_one(struct crew *crew, size_t member)
{
	void *job = crew->queue[--crew->queued];

	crew->running++;
	pthread_mutex_unlock(&crew->lock);
	crew->run(job, member, crew->context);
	pthread_mutex_lock(&crew->lock);
	if (!--crew->running)
		pthread_cond_signal(&crew->is_idle);
}

static void *serve(void *argument)
{
	struct crew *crew = argument;
	size_t member;

	pthread_mutex_lock(&crew->lock);
	member = ++crew->members;
	while (!crew->leaving) {
		if (crew->queued)
			run_one(crew, member);
		else
			pthread_cond_wait(&crew->has_job, &crew->lock);
	}
	pthread_mutex_unlock(&crew->lock);
	return NULL;
}

struct crew *crew_new(size_t size, void (*run)(void *job, size_t member, void *context),
		      void *context)
{
	struct crew *crew = mem_alloc(1, sizeof(*crew));

	*crew = (struct crew){ .run = run,
			       .context = context,
			       .threads = mem_alloc(size, sizeof(pthread_t)),
			       .lock = PTHREAD_MUTEX_INITIALIZER,
			       .has_job = PTHREAD_COND_INITIALIZER,
			       .is_idle = PTHREAD_COND_INITIALIZER,
			       .queue = mem_alloc(size * JOBS_PER_THREAD, sizeof(void *)) };
	while (crew->nr_threads + 1 < size &&
	       !pthread_create(&crew->threads[crew->nr_threads], NULL, serve, crew))
		crew->nr_threads++;
	return crew;
}

void crew_give(struct crew *crew, void *job)
{
	pthread_mutex_lock(&crew->lock);
	crew->queue[crew->queued++] = job;
	if (crew->queued > crew->nr_threads * JOBS_PER_THREAD)
		run_one(crew, 0);
	else
		pthread_cond_signal(&crew->has_job);
	pthread_mutex_unlock(&crew->lock);
}

void crew_finish(struct crew *crew)
{
	pthread_mutex_lock(&crew->lock);
	while (crew->queued)
		run_one(crew, 0);
	while (crew->running)
		pthread_cond_wait(&crew->is_idle, &crew->lock);
	pthread_mutex_unlock(&crew->lock);
}

void crew_free(struct crew *crew)
{
	crew_finish(crew);
	pthread_mutex_lock(&crew->lock);
	crew->leaving = true;
	pthread_cond_broadcast(&crew->has_job);
	pthread_mutex_unlock(&crew->lock);
	for (size_t i = 0; i < crew->nr_threads; i++)
		pthread_join(crew->threads[i], NULL);
	free(crew->threads);
	free(crew->queue);
	free(crew);
}

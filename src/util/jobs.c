#include "util/jobs.h"

#include "util/cleanup.h"
#include "util/mem.h"
#include "util/pool.h"
#include "util/procfile.h"
#include "util/units.h"

#include <sys/resource.h>
#include <utlist.h>

#define URGENT_NICE (-10)
#define CHECK_EVERY_NS (100 * NS_PER_MS)
#define STALLED_AFTER_CHECKS 20
#define IDLE_THREAD_NS (5 * NS_PER_S)

/* The lock also protects every struct job. */
static struct {
	pthread_mutex_t lock;
	pthread_cond_t has_ready;
	pthread_cond_t has_ended;
	struct job *queued; /* normal jobs that wait for their turn */
	struct job *ready;  /* jobs that wait for a thread */
	struct job *running;
	size_t nr_ready;
	size_t nr_normal; /* ready or running, and not stalled */
	size_t free_threads;
	uint64_t checked_ns;
} jobs = { .lock = PTHREAD_MUTEX_INITIALIZER,
	   .has_ready = PTHREAD_COND_INITIALIZER,
	   .has_ended = PTHREAD_COND_INITIALIZER };

static void dispatch(void);

/* With the lock held, like all that follows. Returns false at the timeout. */
static bool wait_until(pthread_cond_t *condition, uint64_t deadline_ns)
{
	struct timespec deadline = timespec_from_ns(deadline_ns + clock_offset());

	return !pthread_cond_clockwait(condition, &jobs.lock, CLOCK_MONOTONIC, &deadline);
}

static struct job *take_ready(void)
{
	struct job *job = jobs.ready;

	DL_DELETE(jobs.ready, job);
	DL_APPEND(jobs.running, job);
	jobs.nr_ready--;
	job->tid = gettid();
	job->idle_checks = 0;
	pthread_getcpuclockid(pthread_self(), &job->clock);
	return job;
}

/* Drops the lock while the job runs. */
static void run_job(struct job *job)
{
	pthread_mutex_unlock(&jobs.lock);
	job->run(job->argument);
	pthread_mutex_lock(&jobs.lock);
	DL_DELETE(jobs.running, job);
	jobs.nr_normal -= job->priority == JOB_NORMAL && !job->is_stalled;
	job->is_busy = job->is_stalled = false;
	job->runs++;
	pthread_cond_broadcast(&jobs.has_ended);
}

static void *work(void *unused)
{
	guard(&jobs.lock);
	for (;;) {
		uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + IDLE_THREAD_NS;
		int usual = getpriority(PRIO_PROCESS, getpid());
		struct job *job;

		while (!jobs.ready && wait_until(&jobs.has_ready, deadline_ns))
			continue;
		jobs.free_threads--;
		if (!jobs.ready)
			return NULL;
		job = take_ready();
		setpriority(PRIO_PROCESS, job->tid,
			    job->priority == JOB_URGENT ? MIN(usual, URGENT_NICE) : usual);
		run_job(job);
		/* An idle thread must get a CPU soon after an urgent job has woken it. */
		setpriority(PRIO_PROCESS, gettid(), MIN(usual, URGENT_NICE));
		jobs.free_threads++;
		dispatch();
	}
}

/* At a limit on threads, the caller runs the job. */
static void make_ready(struct job *job)
{
	pthread_t thread;

	DL_APPEND(jobs.ready, job);
	if (++jobs.nr_ready <= jobs.free_threads) {
		pthread_cond_signal(&jobs.has_ready);
	} else if (!pthread_create(&thread, NULL, work, NULL)) {
		pthread_detach(thread);
		jobs.free_threads++;
	} else {
		run_job(take_ready());
	}
}

static void dispatch(void)
{
	while (jobs.queued && jobs.nr_normal < pool_threads()) {
		struct job *job = jobs.queued;

		DL_DELETE(jobs.queued, job);
		jobs.nr_normal++;
		make_ready(job);
	}
}

bool job_start(struct job *job, void (*run)(void *), void *argument, enum job_priority priority)
{
	guard(&jobs.lock);
	if (job->is_busy)
		return false;
	*job = (struct job){ run, argument, priority, .is_busy = true, .runs = job->runs };
	if (priority == JOB_URGENT)
		make_ready(job);
	else
		DL_APPEND(jobs.queued, job);
	dispatch();
	return true;
}

bool job_is_busy(const struct job *job)
{
	guard(&jobs.lock);
	return job->is_busy;
}

bool job_is_stalled(const struct job *job)
{
	guard(&jobs.lock);
	return job->is_stalled;
}

/* A thread that gets no CPU time on an overloaded machine is not asleep. */
static bool is_runnable(pid_t tid)
{
	autofree char *path = mem_format("/proc/self/task/%d/status", tid);
	autofree char *state = procfile_find(path, "State:");

	return state && strstr(state, "running");
}

static void check_job(struct job *job)
{
	uint64_t cpu_ns = clock_ns(job->clock);

	job->idle_checks =
		cpu_ns == job->cpu_ns && !is_runnable(job->tid) ? job->idle_checks + 1 : 0;
	job->cpu_ns = cpu_ns;
	if (job->idle_checks < STALLED_AFTER_CHECKS)
		return;
	job->is_stalled = true;
	jobs.nr_normal -= job->priority == JOB_NORMAL;
}

/* It counts checks, not time, since the whole process may have been stopped. */
static void check_all(void)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now - jobs.checked_ns < CHECK_EVERY_NS)
		return;
	jobs.checked_ns = now;
	for (struct job *job = jobs.running; job; job = job->next) {
		if (!job->is_stalled)
			check_job(job);
	}
	dispatch();
}

void jobs_check(void)
{
	guard(&jobs.lock);
	check_all();
}

bool job_wait(const struct job *job, uint64_t timeout_ns)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), end = now + MIN(timeout_ns, UINT64_MAX - now),
		 runs;

	guard(&jobs.lock);
	for (runs = job->runs; job->is_busy && job->runs == runs; now = clock_ns(CLOCK_MONOTONIC)) {
		if (job->is_stalled || now >= end)
			return false;
		wait_until(&jobs.has_ended, MIN(end, now + CHECK_EVERY_NS));
		check_all();
	}
	return true;
}

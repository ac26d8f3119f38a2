/*
 * Runs work that may block for good, such as reading a file on a hung file system, on threads that
 * nobody joins. Whoever starts a job must keep it and its argument for as long as it is busy.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

enum job_priority {
	JOB_NORMAL, /* as many run at once as the thread pool has threads, not counting stalled ones
		     */
	JOB_URGENT, /* gets a thread at once, and a higher priority than the workload's */
};

/* Zeroed at first, and private to jobs.c. It can be started again when it has ended. */
struct job {
	void (*run)(void *argument);
	void *argument;
	enum job_priority priority;
	bool is_busy;
	bool is_stalled;
	uint64_t runs; /* that have ended */
	struct job *prev, *next;

	/* While it runs. */
	pid_t tid;
	clockid_t clock;
	uint64_t cpu_ns;
	unsigned int idle_checks;
};

/* Returns false, and starts nothing, if the job is busy. */
bool job_start(struct job *job, void (*run)(void *), void *argument, enum job_priority priority);

/* Whether it is queued or running. */
bool job_is_busy(const struct job *job);

/* Whether it has been asleep for 2 s on end. That holds until it ends. */
bool job_is_stalled(const struct job *job);

/* Returns whether the job's present run has ended. It does not wait for a stalled job. */
bool job_wait(const struct job *job, uint64_t timeout_ns);

/* Finds the stalled jobs, and lets others run in their place. job_wait() does this too. */
void jobs_check(void);

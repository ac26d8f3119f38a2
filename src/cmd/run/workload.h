/* The command that is given after `--`. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

struct workload {
	sigset_t mask; /* it gets the signal mask and the limit that we began with */
	struct rlimit open_files;
	bool output_to_stderr;
	_Atomic pid_t pid; /* 0 unless it is running */
	_Atomic bool signalled;
	int status; /* as a shell would give it */
};

/* If it cannot be run, logs the cause, sets the status and returns a negative errno. */
int workload_start(struct workload *workload, char **argv);

/* Returns true if it has just been found to have ended. */
bool workload_reap(struct workload *workload);

/* For any thread. Many programs take a second signal badly, so only SIGKILL follows another. */
void workload_signal(struct workload *workload, int signal);

/* Ends it with a signal, and with SIGKILL if that is not enough. SIGCHLD must be blocked. */
void workload_end(struct workload *workload, int signal);

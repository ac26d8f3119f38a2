/* The command that is given after `--`. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

struct workload {
	sigset_t mask; /* these two are kwork's own at start, and the workload inherits them */
	struct rlimit open_files;
	bool output_to_stderr;
	_Atomic pid_t pid; /* 0 unless it is running */
	_Atomic bool signalled;
	int status; /* as a shell would give it */
};

/* If the exec fails, logs the cause, sets `status` and returns a negative errno. */
int workload_start(struct workload *workload, char **argv);

/* Never waits. Returns true if this call reaped the workload. */
bool workload_reap(struct workload *workload);

/* Thread-safe. Sends at most one signal before SIGKILL: many programs mishandle a second. */
void workload_signal(struct workload *workload, int signal);

/* Signals the workload, and kills it after a grace period. SIGCHLD must be blocked. */
void workload_end(struct workload *workload, int signal);

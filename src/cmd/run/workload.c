#include "cmd/run/workload.h"

#include "util/log.h"
#include "util/units.h"
#include "util/watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRACE_NS (3 * NS_PER_S)
#define GRACE_POLLS 30
#define STATUS_NOT_RUNNABLE 126
#define STATUS_NOT_FOUND 127
#define STATUS_SIGNALLED 128

/* Runs in the child. posix_spawn() would not do, because it cannot set a parent-death signal. */
static _Noreturn void exec_workload(const struct workload *workload, char **argv, pid_t parent,
				    int report)
{
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != parent) /* it died before the prctl() */
		_exit(STATUS_SIGNALLED + SIGTERM);
	if (workload->output_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	setrlimit(RLIMIT_NOFILE, &workload->open_files);
	watchdog_restore_signals();
	sigprocmask(SIG_SETMASK, &workload->mask, NULL);
	execvp(argv[0], argv);
	_exit(write(report, &errno, sizeof(errno)) < 0 ? STATUS_NOT_RUNNABLE : STATUS_NOT_FOUND);
}

/* Returns the errno of a fork or exec that failed, or 0. */
static int spawn(struct workload *workload, char **argv)
{
	int report[2];
	int err = 0;
	pid_t parent = getpid(), pid;

	if (pipe2(report, O_CLOEXEC))
		return errno;
	pid = fork();
	if (pid < 0)
		err = errno;
	if (!pid)
		exec_workload(workload, argv, parent, report[1]);
	close(report[1]);
	if (read(report[0], &err, sizeof(err)) > 0)
		waitpid(pid, NULL, 0);
	close(report[0]);
	workload->pid = err ? 0 : pid;
	return err;
}

int workload_start(struct workload *workload, char **argv)
{
	int err = spawn(workload, argv);

	if (err) {
		log_error("cannot run %s: %s", argv[0], strerror(err));
		workload->status = err == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_RUNNABLE;
	}
	return -err;
}

static bool reap(struct workload *workload, int flags)
{
	int status;

	if (!workload->pid || waitpid(workload->pid, &status, flags) <= 0)
		return false;
	workload->pid = 0;
	workload->status =
		WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNALLED + WTERMSIG(status);
	return true;
}

bool workload_reap(struct workload *workload)
{
	return reap(workload, WNOHANG);
}

void workload_signal(struct workload *workload, int signal)
{
	pid_t pid = workload->pid;

	if (pid && (!atomic_exchange(&workload->signalled, true) || signal == SIGKILL))
		kill(pid, signal);
}

void workload_end(struct workload *workload, int signal)
{
	struct timespec pause = timespec_from_ns(GRACE_NS / GRACE_POLLS);
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	workload_signal(workload, signal);
	for (int pauses = 0; workload->pid && !workload_reap(workload); pauses++) {
		if (pauses == GRACE_POLLS || (pauses && watchdog_is_impatient())) {
			workload_signal(workload, SIGKILL);
			reap(workload, 0);
		} else {
			sigtimedwait(&child, NULL, &pause);
		}
	}
}

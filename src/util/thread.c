#include "util/thread.h"

#include "util/log.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#define HIGHEST_PRIORITY (-20)

/* clone() refuses a thread with EINVAL after unshare(CLONE_NEWPID). */
static const char *remedy_for(int err)
{
	if (err == EINVAL)
		return "; a process that has unshared its PID namespace cannot have threads, so add --fork to `unshare --pid'";
	if (err == EAGAIN)
		return "; a limit on tasks or on address space is reached, so raise the cgroup's pids.max, `ulimit -u' or `ulimit -v'";
	return "";
}

int thread_start(pthread_t *thread, void *(*run)(void *), void *argument, const char *purpose)
{
	int err = pthread_create(thread, NULL, run, argument);

	if (err)
		log_error("cannot start a thread for %s: %s%s", purpose, strerror(err),
			  remedy_for(err));
	return -err;
}

void thread_raise_priority(pid_t tid)
{
	setpriority(PRIO_PROCESS, tid, HIGHEST_PRIORITY);
}

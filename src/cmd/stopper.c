#include "cmd/stopper.h"

#include "util/log.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Counted in looks, since time also passes while the whole process is stopped. */
#define LOOK_EVERY_NS (500 * NS_PER_MS)
#define STILL_LOOKS 10

sigset_t stopper_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGHUP);
	return signals;
}

/* Standard error may be the very stream that has stalled, and its lock be held. */
static _Noreturn void give_up(void)
{
	static const char text[] = "kwork: nothing reads the output, so the rest of the result is "
				   "lost; write it to a file with -o\n";

	if (poll(&(struct pollfd){ .fd = STDERR_FILENO, .events = POLLOUT }, 1, 0) > 0)
		(void)!write(STDERR_FILENO, text, strlen(text));
	_exit(EXIT_FAILURE);
}

/* A thread that writes to a slow reader uses some CPU time, and one that is stuck uses none. */
static void *watch(void *argument)
{
	struct stopper *stopper = argument;
	sigset_t signals = stopper_signals();
	struct timespec pause = timespec_from_ns(LOOK_EVERY_NS);
	uint64_t used_ns = 0;
	int number;

	sigwait(&signals, &number);
	if (stopper->ended)
		return NULL;
	stopper->signal = number;
	stopper->source->cut(stopper->source, true);
	for (int still = 0; still < STILL_LOOKS; still++) {
		uint64_t before = used_ns;

		used_ns = clock_ns(stopper->main_clock);
		still = used_ns == before ? still : 0;
		sigtimedwait(&signals, NULL, &pause);
		if (stopper->ended)
			return NULL;
	}
	give_up();
}

int stopper_start(struct stopper *stopper, struct source *source)
{
	int err = pthread_getcpuclockid(pthread_self(), &stopper->main_clock);

	stopper->source = source;
	err = err ?: pthread_create(&stopper->thread, NULL, watch, stopper);
	if (err)
		log_error("cannot start a thread for signals: %s", strerror(err));
	return -err;
}

void stopper_end(struct stopper *stopper)
{
	stopper->ended = true;
	pthread_kill(stopper->thread, SIGINT);
	pthread_join(stopper->thread, NULL);
}

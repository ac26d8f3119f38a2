/* Takes the signals that end a run, on a thread of its own, so that no stalled output delays that.
 */
#pragma once

#include "model/source.h"

#include <pthread.h>
#include <signal.h>

struct stopper {
	struct source *source;
	clockid_t main_clock;
	pthread_t thread;
	_Atomic int signal; /* the first that came, or 0 */
	_Atomic bool ended;
};

/* Every thread must have these blocked. */
sigset_t stopper_signals(void);

/*
 * A signal ends the source's last window. If the calling thread then stands still for some
 * seconds, the program exits. Logs the cause and returns a negative errno on failure.
 */
int stopper_start(struct stopper *stopper, struct source *source);
void stopper_end(struct stopper *stopper);

/* Starts threads, and says why when the kernel refuses one. */
#pragma once

#include <pthread.h>

/* `purpose` follows "a thread for". Logs the cause and returns a negative errno on failure. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument, const char *purpose);

/* Sets nice -20, for a thread that must run on an overloaded machine. 0 is the caller. */
void thread_raise_priority(pid_t tid);

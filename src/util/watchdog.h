/*
 * Handles the signals that end a measurement, and makes sure that the program exits.
 *
 *   first INT, TERM or HUP    the client is asked to stop
 *   3 s later                 slow work that can be left out, such as reading symbols, is dropped
 *   5 s later                 the program exits, and says what it has not written
 *   a second INT or TERM      the program exits at once
 *
 * Time spent writing a recording to a disk does not count. A forced exit runs the handlers
 * of at_quick_exit().
 */
#pragma once

#include <stdbool.h>

/* Both are called on the watchdog's thread, and must not block. */
struct watchdog_client {
	void (*stop)(void *context);
	char *(*give_up)(void *context); /* says what is lost, to be freed; may be NULL */
	void *context;
};

/*
 * Call it once, on the main thread. HUP stays ignored if it was, as under nohup. Logs the cause and
 * returns a negative errno on failure.
 */
int watchdog_start(void);

/* If a signal has come already, the client is asked to stop now. */
void watchdog_set_client(const struct watchdog_client *client);

/*
 * Drops the client when only clean-up is left. An overloaded kernel can be slow to unload BPF
 * programs, but nothing is lost by then, so an exit at the deadline has this status and no message.
 */
void watchdog_finish(int status);

/* The first signal that came, or 0. */
int watchdog_signal(void);

/* Whether it is time to drop optional work. */
bool watchdog_is_impatient(void);

/* Stops the countdown while a recording is being written to a disk. */
void watchdog_pause(void);
void watchdog_resume(void);

/* Restores the signal actions that the program started with, in a forked child. */
void watchdog_restore_signals(void);

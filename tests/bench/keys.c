/*
 * Usage: keys SECONDS KEYS COMMAND...
 * Runs the command on a terminal of 250 by 70, and presses the keys in turn. Prints the command's
 * milliseconds of CPU time for each second, and the longest that a key took to change the screen.
 */
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define START_MS 4000
#define KEY_EVERY_MS 337 /* off the beat of the refreshes */

static double ms_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Reads the screen for so long. Returns how long its first byte took. */
static double watch(int terminal, double length_ms)
{
	double start = ms_on(CLOCK_MONOTONIC), first = length_ms, left;
	char bytes[1 << 16];

	while ((left = start + length_ms - ms_on(CLOCK_MONOTONIC)) > 0) {
		if (poll(&(struct pollfd){ .fd = terminal, .events = POLLIN }, 1, (int)left + 1) <=
		    0)
			continue;
		if (read(terminal, bytes, sizeof(bytes)) <= 0)
			exit(EXIT_FAILURE);
		first = MIN(first, ms_on(CLOCK_MONOTONIC) - start);
	}
	return first;
}

int main(int argc, char **argv)
{
	double length_ms = argc > 3 ? strtod(argv[1], NULL) * 1e3 : 0, slowest = 0, used, start;
	const char *key;
	clockid_t clock;
	int terminal;
	pid_t child;

	if (length_ms <= 0)
		return EXIT_FAILURE;
	child = forkpty(&terminal, NULL, NULL, &(struct winsize){ .ws_row = 70, .ws_col = 250 });
	if (!child) {
		setenv("TERM", "xterm", 1);
		execvp(argv[3], argv + 3);
	}
	if (child <= 0 || clock_getcpuclockid(child, &clock))
		return EXIT_FAILURE;
	watch(terminal, START_MS);
	used = ms_on(clock);
	start = ms_on(CLOCK_MONOTONIC);
	for (key = argv[2]; ms_on(CLOCK_MONOTONIC) < start + length_ms;) {
		double took = *key && write(terminal, key, 1) != 1 ? length_ms
								   : watch(terminal, KEY_EVERY_MS);

		slowest = *key ? MAX(slowest, took) : 0;
		key = *key && key[1] ? key + 1 : argv[2];
	}
	printf("%.2f %.1f\n", (ms_on(clock) - used) * 1e3 / (ms_on(CLOCK_MONOTONIC) - start),
	       slowest);
	kill(child, SIGKILL);
	return waitpid(child, NULL, 0) < 0;
}

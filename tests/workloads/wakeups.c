/* Tasks that wake one another across CPUs, and time that by their own clocks. */
#include "load.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void become(const char *name, int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	must(sched_setaffinity(0, sizeof(only), &only));
	must(prctl(PR_SET_NAME, name));
}

static int earliest_first(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static void print_median_delay(int from, long count)
{
	uint64_t *delays = calloc(count, sizeof(*delays)), sent;

	for (long i = 0; i < count; i++) {
		must(read(from, &sent, sizeof(sent)));
		delays[i] = now_ns() - sent;
	}
	qsort(delays, count, sizeof(*delays), earliest_first);
	printf("%lu\n", delays[count / 2]);
	free(delays);
}

void load_wakeups(char **arguments)
{
	int ends[2];

	must(pipe(ends));
	if (!must(fork())) {
		become("woken", 1);
		print_median_delay(ends[0], argument(arguments, 0));
		return;
	}
	become("waker", 0);
	for (long left = argument(arguments, 0); left > 0; left--) {
		usleep(3000);
		must(write(ends[1], &(uint64_t){ now_ns() }, sizeof(uint64_t)));
	}
	must(wait(NULL));
}

/* The answers come after ever different times, so many meet their reader on its way to sleep. */
void load_early_wakeups(char **arguments)
{
	int there[2], back[2];
	char byte = 0;

	must(pipe(there));
	must(pipe2(back, O_NONBLOCK));
	if (!must(fork())) {
		become("woken", 1);
		for (long left = argument(arguments, 0); left > 0; left--) {
			must(write(back[1], &byte, 1));
			must(read(there[0], &byte, 1));
			if (left % 1000 == 1)
				usleep(50000);
		}
		return;
	}
	become("waker", 0);
	for (long left = argument(arguments, 0); left > 0; left--) {
		while (read(back[0], &byte, 1) < 0)
			continue;
		for (volatile long spin = left % 100 * 40; spin > 0; spin--)
			continue;
		must(write(there[1], &byte, 1));
	}
	must(wait(NULL));
}

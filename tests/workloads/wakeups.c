/* Tasks that wake one another across CPUs, and time that by their own clocks. */
#include "load.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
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

/* The clock around the waker's call, and after the sleeper's. */
struct wakeup {
	uint64_t before, after, received;
};

void load_wakeups(char **arguments)
{
	long count = argument(arguments, 0);
	struct wakeup *all = mmap(NULL, count * sizeof(*all), PROT_READ | PROT_WRITE,
				  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int ends[2];
	char byte = 0;

	must(all == MAP_FAILED ? -1 : 0);
	must(pipe(ends));
	if (!must(fork())) {
		become("woken", 1);
		for (long i = 0; i < count; i++) {
			must(read(ends[0], &byte, 1));
			all[i].received = now_ns();
		}
		return;
	}
	become("waker", 0);
	for (long i = 0; i < count; i++) {
		usleep(3000);
		all[i].before = now_ns();
		must(write(ends[1], &byte, 1));
		all[i].after = now_ns();
	}
	must(wait(NULL));
	for (long i = 0; i < count; i++)
		printf("{\"before\": %lu, \"after\": %lu, \"received\": %lu}\n", all[i].before,
		       all[i].after, all[i].received);
}

/* The reply's delay varies, so that many wakeups catch the reader on its way to sleep. */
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

#include "load.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const struct {
	const char *name;
	int nr_arguments;
	const char *usage;
	void (*run)(char **arguments);
} commands[] = {
	{ "udp", 1, "N: send and receive N loopback packets", load_udp },
	{ "udp-filtered", 2, "N US: the same, through a filter that spins", load_udp_filtered },
	{ "ptys", 2, "PTYS N: pass N bytes through each pty, one at a time", load_ptys },
	{ "queuers", 3, "NAME N US: pass one byte under each of N names, US apart", load_queuers },
	{ "pty-flood", 2, "N BYTES: write to a pty N times, without waiting", load_pty_flood },
	{ "serial-loop", 2, "DEVICE N: pass N bytes through a UART's loopback", load_serial_loop },
	{ "spin", 1, "MS: use that much CPU time", load_spin },
	{ "clocked-spin", 1, "MS: spin; prints the CPU clock before and after", load_clocked_spin },
	{ "spinners", 2, "N MS: N children do; prints their schedstat", load_spinners },
	{ "pollers", 2, "N MS: the same, and they keep starting to sleep", load_pollers },
	{ "forks", 1, "N: N children exit at once; prints their CPU time", load_forks },
	{ "paced-forks", 2, "N US: N children exit at once, with US between", load_paced_forks },
	{ "lives", 1, "MS: spin, rename, spin, exec; prints the CPU clocks", load_lives },
	{ "thread-exec", 1, "N: a second thread execs, N times over", load_thread_exec },
	{ "sleepers", 2, "N TIMES: N threads each sleep TIMES times", load_sleepers },
	{ "sleeps", 3, "WAY N MS: a thread sleeps N times in that way; prints its own times",
	  load_sleeps },
	{ "dozers", 2, "N MS: N threads wake that often, for ever", load_dozers },
	{ "wakeups", 1, "N: wake a task on an idle CPU; prints the times", load_wakeups },
	{ "early-wakeups", 1, "N: wake a task just as it goes to sleep", load_early_wakeups },
	{ "joiners", 2, "PREFIX N: N children each join a new cgroup, and exit", load_joiners },
	{ "named", 2, "NAME MS: spin under that name", load_named },
	{ "titles", 2, "N MS: N children each set a title, and spin", load_titles },
	{ "late-title", 1, "MS: spin, set a long title, and sleep for ever", load_late_title },
	{ "become", 2, "UID MS: spin, become that user, and spin again", load_become },
	{ "ping-pong", 0, ": two processes switch as fast as they can, for ever", load_ping_pong },
	{ "yielders", 2, "N MS: N threads yield in turn; prints the ns of a switch",
	  load_yielders },
	{ "shares", 1, "MS: spin 60%, 30% and 10% under three callers", load_shares },
	{ "two-parts", 2, "MS MS: spin in one function, then in another", load_two_parts },
	{ "fault-paths", 2, "BITS US: fault once on each of 2^BITS paths, US apart",
	  load_fault_paths },
	{ "fault-rounds", 2, "BITS N: fault N times, on those paths in turn", load_fault_rounds },
	{ "recurse", 2, "DEPTH MS: spin that deep", load_recurse },
	{ "clock", 1, "MS: read the clock, in the vDSO", load_clock },
	{ "jit", 1, "MS: spin at 0x70000000, in no file", load_jit },
	{ "vm", 1, "MS: spin in an x86 KVM guest; prints the CPU time of that", load_vm },
	{ "library", 2, "FILES MS: open each of A:B:..., spin in it and close it", load_library },
	{ "bursts", 3, "N SLEEP_US SPIN_US: sleep and spin, N times", load_bursts },
	{ "gaps", 1, "MS: spin; prints the ms a second that interruptions took", load_gaps },
	{ "runs", 2, "N PROGRAM: run it N times; prints the CPU time of that", load_runs },
};

long must_succeed(long result, const char *call)
{
	if (result < 0)
		err(1, "%s", call);
	return result;
}

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

uint64_t now_ns(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

long argument(char **arguments, int index)
{
	return strtol(arguments[index], NULL, 10);
}

uint64_t cpu_time_ns(void)
{
	return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

void burn(long ms)
{
	uint64_t end = cpu_time_ns() + ms * 1000000;

	while (cpu_time_ns() < end) {
		for (volatile int i = 0; i < 10000; i++)
			continue;
	}
}

int main(int argc, char **argv)
{
	const size_t count = sizeof(commands) / sizeof(*commands);

	for (size_t i = 0; argc > 1 && i < count; i++) {
		if (strcmp(argv[1], commands[i].name) == 0 &&
		    argc - 2 == commands[i].nr_arguments) {
			commands[i].run(argv + 2);
			return 0;
		}
	}
	for (size_t i = 0; i < count; i++)
		fprintf(stderr, "load %s %s\n", commands[i].name, commands[i].usage);
	return 2;
}

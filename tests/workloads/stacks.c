/* Programs whose call stacks are known. */
#include "load.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define LEAST_GAP_NS 500
#define MOST_GAP_NS 200000

/* Each must stay a function of its own, under its own name. */
#ifdef __clang__
#define kept __attribute__((noinline))
#else
#define kept __attribute__((noipa))
#endif

/* A leaf with no frame would hide its caller. This call gives it one. */
kept static void nothing(void)
{
	__asm__ volatile("");
}

kept static void spin(long steps)
{
	nothing();
	for (uint64_t value = 3; steps > 0; steps--) {
		value *= value;
		__asm__ volatile("" : "+r"(value));
	}
}

kept static void sixty(long unit)
{
	spin(6 * unit);
}

kept static void thirty(long unit)
{
	spin(3 * unit);
}

kept static void ten(long unit)
{
	spin(unit);
}

static inline __attribute__((always_inline)) void spin_here(long ms)
{
	for (uint64_t end = cpu_time_ns() + ms * 1000000; cpu_time_ns() < end;) {
		for (long steps = 0; steps < 1000000; steps++)
			__asm__ volatile("");
	}
}

kept static void first_part(long ms)
{
	spin_here(ms);
}

kept static void second_part(long ms)
{
	spin_here(ms);
}

void load_two_parts(char **arguments)
{
	first_part(argument(arguments, 0));
	second_part(argument(arguments, 1));
}

/* Rounds differ in length, so that they cannot keep step with a timer. */
void load_shares(char **arguments)
{
	uint64_t end = cpu_time_ns() + argument(arguments, 0) * 1000000;

	for (long round = 0; cpu_time_ns() < end; round++) {
		long unit = 100000 + round * 7919 % 100000;

		sixty(unit);
		thirty(unit);
		ten(unit);
	}
}

kept static void touch(volatile char *page)
{
	nothing();
	*page = 1;
}

kept static void descend(char *page, long path, long bits);

kept static void left(char *page, long path, long bits)
{
	descend(page, path, bits);
}

kept static void right(char *page, long path, long bits)
{
	descend(page, path, bits);
}

kept static void descend(char *page, long path, long bits)
{
	if (bits)
		(path & 1 ? right : left)(page, path >> 1, bits - 1);
	else
		touch(page);
}

/* Prints its own faults and CPU time, as JSON. */
static inline __attribute__((always_inline)) void fault_paths(long bits, long faults, long apart_us)
{
	long size = getpagesize();
	char *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct rusage used;

	for (long path = 0; path < faults; path++) {
		uint64_t until = now_ns() + apart_us * 1000;

		descend(page, path, bits);
		must(madvise(page, size, MADV_DONTNEED));
		while (now_ns() < until)
			continue;
	}
	must(getrusage(RUSAGE_SELF, &used));
	printf("{\"faults\":%ld,\"cpu_ns\":%lu}\n", used.ru_minflt + used.ru_majflt, cpu_time_ns());
}

void load_fault_paths(char **arguments)
{
	fault_paths(argument(arguments, 0), 1L << argument(arguments, 0), argument(arguments, 1));
}

void load_fault_rounds(char **arguments)
{
	fault_paths(argument(arguments, 0), argument(arguments, 1), 0);
}

kept static void recurse(long depth, uint64_t end)
{
	if (depth)
		recurse(depth - 1, end);
	while (!depth && cpu_time_ns() < end)
		spin(1000000);
}

void load_recurse(char **arguments)
{
	recurse(argument(arguments, 0), cpu_time_ns() + argument(arguments, 1) * 1000000);
}

void load_bursts(char **arguments)
{
	for (long count = argument(arguments, 0); count > 0; count--) {
		uint64_t end = cpu_time_ns() + argument(arguments, 2) * 1000;

		usleep(argument(arguments, 1));
		while (cpu_time_ns() < end)
			spin(20000);
	}
}

/* A long gap is the hypervisor's or another task's, and is left out. */
void load_gaps(char **arguments)
{
	uint64_t start = now_ns(), last = start, gaps = 0;

	while (last - start < argument(arguments, 0) * 1000000ULL) {
		uint64_t now = now_ns();

		if (now - last > LEAST_GAP_NS && now - last < MOST_GAP_NS)
			gaps += now - last;
		last = now;
	}
	printf("%.2f\n", 1000 * (double)gaps / (double)(last - start));
}

void load_clock(char **arguments)
{
	uint64_t end = cpu_time_ns() + argument(arguments, 0) * 1000000;

	while (cpu_time_ns() < end) {
		for (int i = 0; i < 10000; i++)
			now_ns();
	}
}

void load_library(char **arguments)
{
	for (const char *path; (path = strsep(&arguments[0], ":"));) {
		void *library = dlopen(path, RTLD_NOW);

		if (!library)
			errx(1, "%s", dlerror());
		((void (*)(long))dlsym(library, "run_for"))(argument(arguments, 1));
		dlclose(library);
	}
}

static void end_quietly(int number)
{
	_exit(0);
}

void alarm_after(long ms)
{
	struct itimerval timer = { .it_value = { ms / 1000, ms % 1000 * 1000 } };

	must(setitimer(ITIMER_REAL, &timer, NULL));
}

/* Runs a loop that jumps to itself, until the timer ends the process. */
void load_jit(char **arguments)
{
#ifdef __aarch64__
	static const unsigned char loop[] = { 0x00, 0x00, 0x00, 0x14 };
#else
	static const unsigned char loop[] = { 0xeb, 0xfe };
#endif
	char *code = mmap((void *)0x70000000, sizeof(loop), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	must(code == MAP_FAILED ? -1 : 0);
	memcpy(code, loop, sizeof(loop));
	__builtin___clear_cache(code, code + sizeof(loop));
	signal(SIGALRM, end_quietly);
	alarm_after(argument(arguments, 0));
	((void (*)(void))code)();
}

/* Tasks that spin, sleep, fork, exec and rename themselves. */
#include "load.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define SELF "/proc/self/exe"

void load_spin(char **arguments)
{
	burn(argument(arguments, 0));
}

void load_named(char **arguments)
{
	must(prctl(PR_SET_NAME, arguments[0]));
	burn(argument(arguments, 1));
}

/* The count in schedstat misses a task that is preempted on its way to sleep. */
static unsigned long long switches_of(int pid)
{
	unsigned long long sum = 0;
	char line[256];
	FILE *file;

	snprintf(line, sizeof(line), "/proc/%d/status", pid);
	file = fopen(line, "r");
	if (!file)
		err(1, "%s", line);
	while (fgets(line, sizeof(line), file))
		if (strstr(line, "ctxt_switches:"))
			sum += strtoull(strchr(line, ':') + 1, NULL, 10);
	fclose(file);
	return sum;
}

char *read_proc(int pid, const char *name, char *line, int size)
{
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	file = fopen(path, "r");
	if (!file || !fgets(line, size, file))
		err(1, "%s", path);
	fclose(file);
	return line;
}

/*
 * waitid() returns before the child's last switch, which still changes its schedstat. The syscall
 * file says "running" until the task has stopped for good, and then waits for it to leave its CPU.
 */
static void await_last_switch(int pid)
{
	uint64_t deadline = now_ns() + 60000000000ULL;
	char line[256];

	while (!strcmp(read_proc(pid, "syscall", line, sizeof(line)), "running\n")) {
		if (now_ns() > deadline)
			errx(1, "the zombie %d keeps running", pid);
		usleep(1000);
	}
}

/* A zombie still has its schedstat, and no longer changes it. */
static void print_schedstat_of_next_child(void)
{
	unsigned long long run, wait;
	char line[128], *rest;
	siginfo_t child;

	must(waitid(P_ALL, 0, &child, WEXITED | WNOWAIT));
	await_last_switch(child.si_pid);
	run = strtoull(read_proc(child.si_pid, "schedstat", line, sizeof(line)), &rest, 10);
	wait = strtoull(rest, NULL, 10);
	printf("{\"tid\":%d,\"run\":%llu,\"wait\":%llu,\"slices\":%llu}\n", child.si_pid, run, wait,
	       switches_of(child.si_pid));
	must(waitpid(child.si_pid, NULL, 0));
}

static void run_children(char **arguments, void (*child)(long ms))
{
	for (long left = argument(arguments, 0); left > 0; left--) {
		if (!must(fork())) {
			child(argument(arguments, 1));
			_exit(0);
		}
	}
	for (long left = argument(arguments, 0); left > 0; left--)
		print_schedstat_of_next_child();
}

void load_spinners(char **arguments)
{
	run_children(arguments, burn);
}

/* Each call marks the task as sleeping, looks at children of the wrong kind, and runs on. */
static void poll_children(long ms)
{
	for (int left = 40; left > 0; left--)
		if (!must(fork()))
			_exit(0);
	for (uint64_t end = cpu_time_ns() + ms * 1000000; cpu_time_ns() < end;)
		for (int round = 0; round < 100; round++)
			waitpid(-1, NULL, WNOHANG | (int)__WCLONE);
	while (wait(NULL) > 0)
		continue;
}

void load_pollers(char **arguments)
{
	run_children(arguments, poll_children);
}

static void print_children_time(void)
{
	struct rusage used;

	must(getrusage(RUSAGE_CHILDREN, &used));
	printf("%ld\n", (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000000 +
				(used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1000);
}

static void fork_children(long count, long pause_us)
{
	must(prctl(PR_SET_NAME, "short-lived"));
	while (count-- > 0) {
		if (!must(fork()))
			_exit(0);
		must(wait(NULL));
		if (pause_us)
			usleep(pause_us);
	}
}

void load_forks(char **arguments)
{
	fork_children(argument(arguments, 0), 0);
	print_children_time();
}

void load_paced_forks(char **arguments)
{
	fork_children(argument(arguments, 0), argument(arguments, 1));
}

void load_runs(char **arguments)
{
	for (long left = argument(arguments, 0); left > 0; left--) {
		if (!must(fork()))
			must(execl(arguments[1], "true", NULL));
		must(wait(NULL));
	}
	print_children_time();
}

void load_clocked_spin(char **arguments)
{
	printf("%lu\n", cpu_time_ns());
	burn(argument(arguments, 0));
	printf("%lu\n", cpu_time_ns());
}

/* The first program ends up named "renamed" with twice MS, and the second "exe" with MS. */
void load_lives(char **arguments)
{
	printf("%lu\n", cpu_time_ns());
	burn(argument(arguments, 0));
	must(prctl(PR_SET_NAME, "renamed"));
	burn(argument(arguments, 0));
	printf("%lu\n", cpu_time_ns());
	must(fflush(stdout));
	must(execl(SELF, "load", "clocked-spin", arguments[0], NULL));
}

static void *exec_again(void *left)
{
	must(execl(SELF, "load", "thread-exec", left, NULL));
	return NULL;
}

void load_thread_exec(char **arguments)
{
	static char left[24];
	pthread_t thread;

	if (!argument(arguments, 0))
		return;
	snprintf(left, sizeof(left), "%ld", argument(arguments, 0) - 1);
	must(-pthread_create(&thread, NULL, exec_again, left));
	pause();
}

static void *sleep_often(void *arguments)
{
	must(prctl(PR_SET_NAME, "sleeper"));
	for (long left = argument(arguments, 1); left > 0; left--)
		usleep(2000);
	return NULL;
}

void load_sleepers(char **arguments)
{
	pthread_t thread;

	for (long left = argument(arguments, 0); left > 0; left--)
		must(-pthread_create(&thread, NULL, sleep_often, arguments));
	pthread_exit(NULL);
}

static void *doze(void *arguments)
{
	for (;;)
		usleep(argument(arguments, 1) * 1000);
	return NULL;
}

void load_dozers(char **arguments)
{
	pthread_t thread;

	for (long left = argument(arguments, 0); left > 0; left--)
		must(-pthread_create(&thread, NULL, doze, arguments));
	pause();
}

static _Atomic long yields;

static void *yield_for_ever(void *unused)
{
	for (;; yields++)
		sched_yield();
	return NULL;
}

void load_yielders(char **arguments)
{
	pthread_t thread;
	uint64_t start;

	must(prctl(PR_SET_NAME, "yielder"));
	for (long left = argument(arguments, 0); left > 0; left--)
		must(-pthread_create(&thread, NULL, yield_for_ever, NULL));
	start = now_ns();
	yields = 0;
	usleep(argument(arguments, 1) * 1000);
	printf("%lu\n", (now_ns() - start) / yields);
}

static void ping(const int pipes[4])
{
	char byte = 0;

	must(write(pipes[1], &byte, 1));
	must(read(pipes[2], &byte, 1));
}

/* The partner ends when we do. */
static void start_partner(int pipes[4])
{
	char byte;

	must(pipe(pipes));
	must(pipe(pipes + 2));
	if (!must(fork())) {
		close(pipes[1]);
		while (read(pipes[0], &byte, 1) > 0)
			must(write(pipes[3], &byte, 1));
		_exit(0);
	}
}

void load_ping_pong(char **arguments)
{
	int pipes[4];

	must(prctl(PR_SET_NAME, "ping-pong"));
	start_partner(pipes);
	for (;;)
		ping(pipes);
}

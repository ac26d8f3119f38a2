/*
 * added switch|softirq: runs that load on CPU 1, and times it as its standard input says. It
 *answers each command with one line. docs/performance.md has the method.
 *
 *	borrow NAME PID		keeps the tracepoint programs of a tool, which may then be killed
 *	trial NAME		attaches them for one spell; prints three spells, the middle one
 *with them spell			prints one spell
 *
 * A spell is the cost of an event in yardsticks, and then a yardstick's nanoseconds.
 */
#include <arpa/inet.h>
#include <bpf/bpf.h>
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SPELL_US 6000
#define SETTLE_US 1000
#define EVENTS_PER_BLOCK 100
#define KEPT_BLOCKS 1024
#define MAX_TOOLS 32
#define MAX_PROGRAMS 64
#define MAX_DESCRIPTORS 1024

struct spell {
	double cost;
	double yardstick_ns;
};

struct tool {
	char name[32];
	int programs[MAX_PROGRAMS];
	char tracepoints[MAX_PROGRAMS][64]; /* empty where the program itself names it */
	size_t count;
};

static struct tool tools[MAX_TOOLS];
static struct spell blocks[KEPT_BLOCKS];
static atomic_size_t nr_blocks;

/* The load writes to `out`, and reads the answer from `in`. */
static struct {
	int out;
	int in;
	int events;
} load;

static void need(long result, const char *what)
{
	if (result < 0)
		err(1, "cannot %s", what);
}

static void move_to_cpu(int cpu)
{
	cpu_set_t cpus = { 0 };

	CPU_SET(cpu, &cpus);
	need(sched_setaffinity(0, sizeof(cpus), &cpus), "choose a CPU");
}

/* Returns the nanoseconds of one round. */
static double pass_bytes(int out, int in, int rounds)
{
	struct timespec from, to;
	char byte = 0;

	clock_gettime(CLOCK_MONOTONIC, &from);
	for (int i = 0; i < rounds; i++) {
		need(write(out, &byte, 1), "write");
		need(read(in, &byte, 1), "read");
	}
	clock_gettime(CLOCK_MONOTONIC, &to);
	return ((double)(to.tv_sec - from.tv_sec) * 1e9 + (double)(to.tv_nsec - from.tv_nsec)) /
	       rounds;
}

static void *run_load(void *unused)
{
	int own[2];

	need(pipe(own), "make a pipe");
	for (;; nr_blocks++) {
		double event_ns =
			pass_bytes(load.out, load.in, EVENTS_PER_BLOCK / load.events) / load.events;
		double yardstick_ns = pass_bytes(own[1], own[0], EVENTS_PER_BLOCK / 2);

		blocks[nr_blocks % KEPT_BLOCKS] =
			(struct spell){ event_ns / yardstick_ns, yardstick_ns };
	}
	return NULL;
}

static void *answer(void *descriptors)
{
	const int *pipes = descriptors;

	for (char byte; read(pipes[0], &byte, 1) == 1;)
		need(write(pipes[3], &byte, 1), "answer");
	return NULL;
}

static void start_thread(void *(*run)(void *), void *context)
{
	pthread_t thread;

	need(-pthread_create(&thread, NULL, run, context), "start a thread");
}

static void prepare_switches(void)
{
	static int pipes[4];

	need(pipe(pipes) | pipe(pipes + 2), "make pipes");
	load.out = pipes[1];
	load.in = pipes[2];
	load.events = 2;
	start_thread(answer, pipes);
}

static void prepare_packets(void)
{
	struct sockaddr_in own = { .sin_family = AF_INET,
				   .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr *address = (struct sockaddr *)&own;
	socklen_t size = sizeof(own);

	load.out = load.in = socket(AF_INET, SOCK_DGRAM, 0);
	load.events = 1;
	need(bind(load.in, address, size), "bind to loopback");
	need(getsockname(load.in, address, &size), "find the port");
	need(connect(load.in, address, size), "connect");
}

static int by_cost(const void *left, const void *right)
{
	const struct spell *a = left, *b = right;

	return (a->cost > b->cost) - (a->cost < b->cost);
}

/* Prints the median block. */
static void print_spell(void)
{
	struct spell seen[KEPT_BLOCKS];
	size_t first, count = 0;

	usleep(SETTLE_US);
	first = nr_blocks + 1;
	do
		usleep(SPELL_US);
	while (nr_blocks <= first);
	for (size_t end = nr_blocks; first + count < end && count < KEPT_BLOCKS; count++)
		seen[count] = blocks[(first + count) % KEPT_BLOCKS];
	qsort(seen, count, sizeof(*seen), by_cost);
	printf("%.5f %.1f ", seen[count / 2].cost, seen[count / 2].yardstick_ns);
}

static struct tool *tool_named(const char *name)
{
	struct tool *tool = tools;

	while (*tool->name && strcmp(tool->name, name) != 0) {
		if (++tool == tools + MAX_TOOLS)
			errx(1, "too many tools");
	}
	snprintf(tool->name, sizeof(tool->name), "%s", name);
	return tool;
}

static bool names_its_tracepoint(int program)
{
	struct bpf_prog_info info = { 0 };
	__u32 size = sizeof(info);

	need(bpf_obj_get_info_by_fd(program, &info, &size), "read a program's type");
	return info.type == BPF_PROG_TYPE_TRACING;
}

static void borrow(struct tool *tool, int pid)
{
	for (int fd = 0; fd < MAX_DESCRIPTORS && tool->count < MAX_PROGRAMS; fd++) {
		char *tracepoint = tool->tracepoints[tool->count];
		__u32 size = sizeof(*tool->tracepoints), id, type;
		__u64 offset, address;
		int program;

		if (bpf_task_fd_query(pid, fd, 0, tracepoint, &size, &id, &type, &offset, &address))
			continue;
		if (type != BPF_FD_TYPE_RAW_TRACEPOINT)
			errx(1, "%s has a program on %s that cannot be borrowed", tool->name,
			     tracepoint);
		need(program = bpf_prog_get_fd_by_id(id), "open a program");
		if (names_its_tracepoint(program))
			*tracepoint = '\0';
		tool->programs[tool->count++] = program;
	}
	if (!tool->count)
		errx(1, "%s has no program on a tracepoint", tool->name);
}

static void run_trial(const struct tool *tool)
{
	int links[MAX_PROGRAMS];
	size_t count = tool->count;

	print_spell();
	for (size_t i = 0; i < count; i++) {
		const char *tracepoint = tool->tracepoints[i];

		links[i] =
			bpf_raw_tracepoint_open(*tracepoint ? tracepoint : NULL, tool->programs[i]);
		need(links[i], "attach a program");
	}
	print_spell();
	for (size_t i = 0; i < count; i++)
		close(links[i]);
	print_spell();
}

int main(int argc, char **argv)
{
	char line[128];

	if (argc != 2)
		errx(2, "usage: added switch|softirq");
	move_to_cpu(1);
	(strcmp(argv[1], "switch") == 0 ? prepare_switches : prepare_packets)();
	start_thread(run_load, NULL);
	move_to_cpu(0);
	while (fgets(line, sizeof(line), stdin)) {
		char *rest = line, *command = strsep(&rest, " \n"), *name = strsep(&rest, " \n");

		if (strcmp(command, "borrow") == 0)
			borrow(tool_named(name), (int)strtol(rest, NULL, 10));
		else if (strcmp(command, "trial") == 0)
			run_trial(tool_named(name));
		else
			print_spell();
		putchar('\n');
		fflush(stdout);
	}
	return 0;
}

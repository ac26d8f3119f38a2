#include "check/answers.h"

#include "data/profile/profile.h"
#include "data/sleeps/sleeps.h"
#include "data/totals.h"
#include "util/procfile.h"

#include <arpa/inet.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define SPIN_NS (100 * NS_PER_MS)
#define PACKETS 1000
#define SLEEPS 200
#define PAGES 500

static uint64_t count_cpu_time(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static bool spin(void)
{
	for (uint64_t end = count_cpu_time() + SPIN_NS; count_cpu_time() < end;)
		continue;
	return true;
}

static bool is_ours(const struct row *row)
{
	return row->class == CLASS_TASK && row->task.id.tid == gettid();
}

/*
 * The thread's CPU clock includes interrupts, which we exclude. It excludes stolen time, which we
 * cannot always subtract.
 */
static struct measurement measure_runtime(const struct snapshot *window)
{
	bool has_steal = window->measured.steal && !window->measured.stolen;
	struct measurement runtime = {
		.below = snapshot_part(window, PART_IRQ) + snapshot_part(window, PART_SOFTIRQ) +
			 SPIN_NS / 50,
		.above = SPIN_NS / 50 + (has_steal ? NS_PER_S / sysconf(_SC_CLK_TCK) : 0),
	};

	for (size_t i = 0; has_steal && i < snapshot_cpus(window)->count; i++)
		runtime.above += window->cpus->at[i].steal_ns;
	snapshot_for_each_row(row, window)
		runtime.value += is_ours(row) ? row->runtime_ns : 0;
	return runtime;
}

const struct answer answer_runtime = {
	"of this thread's CPU time", "its clock", true, count_cpu_time, spin, measure_runtime
};

/* Each CPU's counter wraps at 32 bits, so the sum must wrap too. */
static uint64_t count_softirqs(void)
{
	scoped_procfile file = procfile_open("/proc/softirqs");
	uint32_t sum = 0;

	while (procfile_next(&file)) {
		for (char *at = strstr(file.line, "NET_RX:"); at && (at = strchr(at, ' '));)
			sum += strtoul(at, &at, 10);
	}
	return sum;
}

static bool send_packets(void)
{
	struct sockaddr_in self = { .sin_family = AF_INET,
				    .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	socklen_t size = sizeof(self);
	bool sent = !bind(fd, (struct sockaddr *)&self, size) &&
		    !getsockname(fd, (struct sockaddr *)&self, &size);

	for (int i = 0; sent && i < PACKETS; i++) {
		sent = sendto(fd, "", 1, 0, (struct sockaddr *)&self, size) > 0;
		recv(fd, &(char){ 0 }, 1, MSG_DONTWAIT);
	}
	close(fd);
	return sent;
}

/* The kernel counts a run at its entry and we at its exit, so each CPU may be off by one. */
static struct measurement measure_softirqs(const struct snapshot *window)
{
	struct measurement runs = { .below = snapshot_cpus(window)->count +
					     window->lost[LOSS_UNPAIRED],
				    .above = snapshot_cpus(window)->count };

	snapshot_for_each_row(row, window) {
		if (row->class == CLASS_SOFTIRQ && row->runtime && strcmp(row->name, "NET_RX") == 0)
			runs.value += row->runtime->count;
	}
	return runs;
}

const struct answer answer_softirqs = { "runs of NET_RX", "/proc/softirqs", false,
					count_softirqs,	  send_packets,	    measure_softirqs };

static uint64_t count_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static bool sleep_often(void)
{
	for (int i = 0; i < SLEEPS; i++)
		usleep(200);
	return true;
}

static struct measurement measure_waits(const struct snapshot *window)
{
	struct measurement waits = { .below = window->lost[LOSS_SWITCH] };

	snapshot_for_each_row(row, window)
		waits.value += is_ours(row) && row->latency ? row->latency->count : 0;
	return waits;
}

const struct answer answer_waits = { "waits of this thread", "getrusage", false,
				     count_switches,	     sleep_often, measure_waits };

static uint64_t count_sleeps(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

/* A thread that is woken before it has left its CPU has not slept, but getrusage counts it. */
static struct measurement measure_sleeps(const struct snapshot *window)
{
	struct measurement sleeps = { .below = window->lost[LOSS_SWITCH] + SLEEPS / 50 };

	for_each_row(row, snapshot_sleeps(window))
		sleeps.value += is_ours(row) ? row->latency->count : 0;
	return sleeps;
}

const struct answer answer_sleeps = {
	"sleeps of this thread", "getrusage", false, count_sleeps, sleep_often, measure_sleeps
};

static uint64_t count_faults(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_minflt + usage.ru_majflt;
}

static bool touch_pages(void)
{
	size_t page = getpagesize();
	char *memory = mmap(NULL, page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return false;
	for (int i = 0; i < PAGES; i++) {
		*(volatile char *)memory = 1;
		madvise(memory, page, MADV_DONTNEED);
	}
	munmap(memory, page);
	return true;
}

static struct measurement measure_faults(const struct snapshot *window)
{
	return (struct measurement){ .value = profile_total(window->profile, 0).samples,
				     .below = window->lost[LOSS_MISSED_SAMPLES] };
}

const struct answer answer_faults = {
	"page faults of this thread", "getrusage", false, count_faults, touch_pages, measure_faults
};

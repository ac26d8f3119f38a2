#include "live/stacks/counters.h"

#include "kwork.skel.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/procfile.h"

#include <fnmatch.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct counter {
	int fd; /* the link owns it, once there is one */
	struct bpf_link *link;
	const struct perf_event *event;
};

/*
 * PERF_SAMPLE_PERIOD is left out, since it makes a software event sample at every occurrence. A
 * precise event must ask for call chains, or the kernel refuses a program that reads stacks.
 */
static int event_open(const struct perf_event *event, int pid, int cpu, int leader_fd, bool no_idle)
{
	struct perf_event_attr attr = {
		.type = event->type,
		.size = sizeof(attr),
		.config = event->config,
		.sample_period = event->period ?: event->frequency,
		.freq = !event->period,
		.sample_type = PERF_SAMPLE_TIME | (event->precise ? PERF_SAMPLE_CALLCHAIN : 0),
		.precise_ip = event->precise,
		.sample_id_all = true,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = true,
		.exclude_user = event->no_user,
		.exclude_kernel = event->no_kernel,
		.exclude_idle = no_idle && perf_event_is_clock(event),
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
		.wakeup_events = 1,
	};

	return (int)syscall(SYS_perf_event_open, &attr, pid, cpu, leader_fd, PERF_FLAG_FD_CLOEXEC);
}

bool counter_exists(const struct perf_event *event)
{
	int fd = event_open(event, 0, -1, -1, false);

	return fd >= 0 && !close(fd);
}

uint8_t counter_max_precision(const struct perf_event *event)
{
	struct perf_event trial = *event;

	trial.precise = MAX_PRECISE;
	while (trial.precise && !counter_exists(&trial))
		trial.precise--;
	return trial.precise;
}

/* Whether the event could be sampled, were it less precise. */
static bool is_too_precise(const struct perf_event *event)
{
	struct perf_event plain = *event;

	plain.precise = 0;
	return counter_max_precision(event) < event->precise && counter_exists(&plain);
}

/* x86's counters raise an NMI. arm64's do so only if the kernel was booted with pseudo-NMIs. */
static bool counters_raise_nmi(void)
{
#ifdef __x86_64__
	return true;
#else
	autofree char *line = procfile_find("/proc/cmdline", "");

	return line && !fnmatch("*irqchip.gicv3_pseudo_nmi=@([1yY]|on)*", line, FNM_EXTMATCH);
#endif
}

bool counter_misses_irqs(const struct perf_event *event)
{
	return perf_event_is_clock(event) ||
	       (perf_event_is_hardware(event) && !counters_raise_nmi());
}

void counter_log_error(const struct perf_event *event, int err)
{
	if (err == -EACCES || err == -EPERM)
		log_error(
			"no privilege to open perf events; run as root. CAP_PERFMON is enough only where kernel.perf_event_paranoid is at most 2");
	else if (err == -EMFILE)
		log_error("too many open files; raise the limit with `ulimit -Hn`, or narrow -C");
	else if (!event)
		log_error("cannot open the kernel's records of mappings: %s", strerror(-err));
	else if (is_too_precise(event))
		log_error(
			"this machine cannot sample %s that precisely; :P asks for the highest precision that it has",
			event->name);
	else if (perf_event_is_hardware(event) &&
		 (err == -ENOENT || err == -EOPNOTSUPP || err == -ENODEV))
		log_error("this machine has no counter that can sample %s; use -e cpu-clock",
			  event->name);
	else
		log_error("cannot sample %s: %s%s", event->name, strerror(-err),
			  perf_event_is_hardware(event) ? "; a group must fit the CPU's counters"
							: "");
}

/*
 * A sample is weighed by the counter if the period varies, since the kernel may report the next
 * period. So is a clock beside other events: a tick that falls inside their program is dropped.
 */
static __u64 cookie_of(const struct perf_events *events, size_t index)
{
	const struct perf_event *event = &events->at[index];
	bool clock = perf_event_is_clock(event);
	bool counted = !event->period || (clock && events->count > 1);
	__u64 flags = (clock ? KW_COOKIE_CLOCK : 0) | (counted ? KW_COOKIE_COUNTED : 0) |
		      (event->precise ? KW_COOKIE_PRECISE : 0);

	_Static_assert(MAX_PERF_EVENTS <= KW_PERF_EVENTS,
		       "a cookie must have room for every index");
#ifndef __x86_64__
	flags |= perf_event_is_hardware(event) ? KW_COOKIE_OWN_IRQ : 0;
#endif
	return event->period << KW_COOKIE_PERIOD_SHIFT | flags | index;
}

static int open_on_cpu(struct counters *counters, const struct perf_events *events, int cpu,
		       int ring, bool no_idle)
{
	int leader_fd = -1;

	for (size_t i = 0; i < events->count; i++) {
		const struct perf_event *event = &events->at[i];
		int fd;

		/* A tracepoint is no counter, so the first of its group's other events leads. */
		leader_fd = event->leader == i ? -1 : leader_fd;
		if (perf_event_is_tracepoint(event))
			continue;
		fd = event_open(event, -1, cpu, leader_fd, no_idle);
		leader_fd = leader_fd < 0 ? fd : leader_fd;
		if (fd >= 0)
			*array_push(counters->all, counters->count) =
				(struct counter){ fd, NULL, event };
		counters->last_tried = event;
		if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring))
			return -errno;
	}
	return 0;
}

int counters_open(struct counters *counters, const struct probes *probes,
		  const struct perf_rings *rings)
{
	const struct perf_events *events = &probes->settings->perf_events;
	/* An idle CPU has no tick, and the kernel throttles a clock that samples without one. */
	const struct kw_targets *targets = &probes->config.targets;
	bool no_idle = (targets->loader && !targets->loader_limits_stacks) || targets->by_id ||
		       targets->cgroup || targets->by_user;

	/* New events count from zero. */
	for (unsigned int cpu = 0; cpu < probes->config.cpus; cpu++) {
		for (size_t i = 0; i < KW_PERF_EVENTS; i++)
			probes->samplers[cpu].events[i].counter = 0;
	}
	for (size_t i = 0; i < rings->nr_cpus; i++) {
		int cpu = rings->cpus[i];
		int ring = perf_buffer__buffer_fd(rings->buffer, i);
		int err = probes->cpus[cpu].unwatched
				  ? 0
				  : open_on_cpu(counters, events, cpu, ring, no_idle);

		if (err)
			return err;
	}
	/* Attaching enables an event. Backwards, so that a group starts as one, with its leader. */
	for (size_t i = counters->count; i--;) {
		struct counter *counter = &counters->all[i];
		LIBBPF_OPTS(bpf_perf_event_opts, options,
			    .bpf_cookie = cookie_of(events, counter->event - events->at));

		counter->link = bpf_program__attach_perf_event_opts(probes->skel->progs.on_sample,
								    counter->fd, &options);
		counters->last_tried = counter->event;
		if (!counter->link)
			return -errno;
	}
	return 0;
}

uint64_t counters_multiplexed_ns(struct counters *counters)
{
	uint64_t before = counters->multiplexed_ns, total = 0;

	array_for_each(counter, counters->all, counters->count) {
		struct {
			uint64_t value, enabled, running;
		} reading;

		if (perf_event_is_hardware(counter->event) &&
		    read(counter->fd, &reading, sizeof(reading)) == sizeof(reading))
			total += reading.enabled - reading.running;
	}
	counters->multiplexed_ns = MAX(total, before);
	return counters->multiplexed_ns - before;
}

void counters_close(struct counters *counters)
{
	array_for_each(counter, counters->all, counters->count) {
		if (counter->link)
			bpf_link__destroy(counter->link);
		else
			close(counter->fd);
	}
	free(counters->all);
	*counters = (struct counters){ 0 };
}

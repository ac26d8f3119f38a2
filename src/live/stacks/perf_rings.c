#include "live/stacks/perf_rings.h"

#include "kwork.skel.h"
#include "system/machine.h"
#include "util/mem.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The kernel wakes the reader when a ring is half full. */
#define RING_BYTES (256 << 10)

/* Events that write to one ring must have the same clock. */
#define DUMMY_EVENT                                                                                \
	.type = PERF_TYPE_SOFTWARE, .size = sizeof(struct perf_event_attr),                        \
	.config = PERF_COUNT_SW_DUMMY, .use_clockid = true, .clockid = CLOCK_MONOTONIC

static void list_online_cpus(struct perf_rings *rings, const struct probes *probes)
{
	scoped_ids online = { 0 };

	rings->cpu_changes = probes_cpu_changes(probes);
	rings->cpus = mem_alloc(probes->config.cpus, sizeof(*rings->cpus));
	machine_online_cpus(&online);
	for (int cpu = 0; cpu < (int)probes->config.cpus; cpu++) {
		if (ids_allow(&online, cpu))
			rings->cpus[rings->nr_cpus++] = cpu;
	}
}

/* These are separate from the rings' own events, so that KSYMBOL records carry no time. */
static int open_ksymbol_events(struct perf_rings *rings)
{
	struct perf_event_attr attr = { DUMMY_EVENT, .ksymbol = true };

	rings->ksymbol_fds = mem_alloc(rings->nr_cpus, sizeof(*rings->ksymbol_fds));
	for (size_t i = 0; i < rings->nr_cpus; i++) {
		int fd = (int)syscall(SYS_perf_event_open, &attr, -1, rings->cpus[i], -1,
				      PERF_FLAG_FD_CLOEXEC);

		if (fd < 0)
			return -errno;
		rings->ksymbol_fds[rings->nr_ksymbol_fds++] = fd;
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, perf_buffer__buffer_fd(rings->buffer, i)))
			return -errno;
	}
	return 0;
}

/* On every CPU, since a task may map a file on one that is not sampled. */
int perf_rings_open(struct perf_rings *rings, const struct probes *probes,
		    perf_buffer_event_fn take, void *context)
{
	struct perf_event_attr attr = {
		DUMMY_EVENT,	       .sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = true, .mmap = true, /* mmap2 alone gives nothing */
		.mmap2 = true,	       .comm = true,
		.comm_exec = true,     .task = true,
	};
	LIBBPF_OPTS(perf_buffer_raw_opts, options);
	int err;

	list_online_cpus(rings, probes);
	options.cpus = options.map_keys = rings->cpus;
	options.cpu_cnt = (int)rings->nr_cpus;
	rings->buffer =
		perf_buffer__new_raw(bpf_map__fd(probes->skel->maps.sideband),
				     RING_BYTES / getpagesize(), &attr, take, context, &options);
	err = rings->buffer ? open_ksymbol_events(rings) : -errno;
	if (err)
		perf_rings_close(rings);
	rings->cpu_in_transit = err == -ENODEV;
	rings->generation++;
	return err;
}

bool perf_rings_cpus_changed(const struct perf_rings *rings, const struct probes *probes)
{
	return rings->cpu_in_transit || rings->cpu_changes != probes_cpu_changes(probes);
}

void perf_rings_read(struct perf_rings *rings)
{
	if (rings->buffer)
		perf_buffer__consume(rings->buffer);
}

void perf_rings_close(struct perf_rings *rings)
{
	for (size_t i = 0; i < rings->nr_ksymbol_fds; i++)
		close(rings->ksymbol_fds[i]);
	perf_buffer__free(rings->buffer);
	free(rings->ksymbol_fds);
	free(rings->cpus);
	*rings = (struct perf_rings){ .generation = rings->generation,
				      .cpu_changes = rings->cpu_changes };
}

#include "live/stacks/sideband.h"

#include "kwork.skel.h"
#include "live/stacks/counters.h"
#include "symbols/proc.h"
#include "symbols/records.h"
#include "system/machine.h"
#include "util/log.h"
#include "util/mem.h"

#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The kernel wakes the reader when a ring is half full. */
#define DOUBT_EVERY_NS (10 * NS_PER_S)
#define EVICT_EVERY_NS (500 * NS_PER_MS)
#define RING_BYTES (256 << 10)

struct held_record {
	uint64_t time_ns;
	struct perf_event_header *record;
};

struct lost_record {
	struct perf_event_header header;
	uint64_t id, count;
};

/*
 * Before commit b9d1fdc6f4ac, the kernel makes each listener's record from the header that the
 * listener before it left. One that asks for build ids leaves their flag set, so that the next
 * one's inode passes for a build id. One that asks for times on KSYMBOL records makes the next
 * one's longer, which perf cannot parse. So kwork asks for neither, and trusts neither that flag
 * nor the end of such a record.
 *
 * A BPF program thus counts as loaded before all samples that are yet to be placed, and as unloaded
 * after all that have been taken.
 */
static uint64_t time_of(const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_KSYMBOL)
		return record_is_unloading(record) ? clock_ns(CLOCK_MONOTONIC) : 0;
	return ((const uint64_t *)record)[record->size / sizeof(uint64_t) - 1];
}

static void hold_copy(struct sideband *sideband, const struct perf_event_header *record)
{
	struct perf_event_header *copy = memcpy(mem_alloc(1, record->size), record, record->size);

	if (copy->type == PERF_RECORD_MMAP2)
		copy->misc &= ~PERF_RECORD_MISC_MMAP_BUILD_ID;
	*array_push(sideband->held, sideband->nr_held, sideband->held_capacity) =
		(struct held_record){ time_of(record), copy };
}

static enum bpf_perf_event_ret hold(void *context, int cpu, struct perf_event_header *record)
{
	struct sideband *sideband = context;

	if (record->type == PERF_RECORD_LOST) {
		sideband->lost += ((const struct lost_record *)record)->count;
		sideband->rescan = true;
	} else if (record->type == PERF_RECORD_THROTTLE) {
		sideband->throttled++;
	} else {
		hold_copy(sideband, record);
	}
	return LIBBPF_PERF_EVENT_CONT;
}

/* The records tell only of changes. */
static void read_present_mappings(struct sideband *sideband)
{
	const struct filter *filter = sideband->query->filter;

	ids_for_each(pid, &filter->pids)
		proc_read_maps(&sideband->spaces, pid);
	ids_for_each(tid, &filter->tids)
		proc_read_maps(&sideband->spaces, tid);
	if (!filter->pids.count && !filter->tids.count)
		proc_read_all_maps(&sideband->spaces);
}

static void list_online_cpus(struct sideband *sideband)
{
	struct ids online = { 0 };

	sideband->cpu_changes = probes_cpu_changes(sideband->probes);
	sideband->nr_cpus = 0;
	machine_online_cpus(&online);
	for (int cpu = 0; cpu < (int)sideband->probes->config.cpus; cpu++) {
		if (ids_allow(&online, cpu))
			sideband->cpus[sideband->nr_cpus++] = cpu;
	}
	ids_free(&online);
}

/* Events that write to one ring must have the same clock. */
#define DUMMY_EVENT                                                                                \
	.type = PERF_TYPE_SOFTWARE, .size = sizeof(struct perf_event_attr),                        \
	.config = PERF_COUNT_SW_DUMMY, .use_clockid = true, .clockid = CLOCK_MONOTONIC

/* They are apart from the rings' own events, so that their records have no times. */
static int open_program_events(struct sideband *sideband)
{
	struct perf_event_attr attr = { DUMMY_EVENT, .ksymbol = true };

	for (size_t i = 0; i < sideband->nr_cpus; i++) {
		int fd = (int)syscall(SYS_perf_event_open, &attr, -1, sideband->cpus[i], -1,
				      PERF_FLAG_FD_CLOEXEC);

		if (fd < 0)
			return -errno;
		sideband->program_events[sideband->nr_program_events++] = fd;
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, sideband_ring(sideband, i)))
			return -errno;
	}
	return 0;
}

static void close_rings(struct sideband *sideband)
{
	while (sideband->nr_program_events)
		close(sideband->program_events[--sideband->nr_program_events]);
	perf_buffer__free(sideband->rings);
	sideband->rings = NULL;
}

/* On every CPU, since a task may map a file on one that is not sampled. */
static int open_rings(struct sideband *sideband)
{
	struct perf_event_attr attr = {
		DUMMY_EVENT,	       .sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = true, .mmap = true, /* mmap2 alone gives nothing */
		.mmap2 = true,	       .comm = true,
		.comm_exec = true,     .task = true,
	};
	LIBBPF_OPTS(perf_buffer_raw_opts, options, .cpus = sideband->cpus,
		    .map_keys = sideband->cpus);
	int err;

	list_online_cpus(sideband);
	options.cpu_cnt = (int)sideband->nr_cpus;
	sideband->rings =
		perf_buffer__new_raw(bpf_map__fd(sideband->probes->skel->maps.sideband),
				     RING_BYTES / getpagesize(), &attr, hold, sideband, &options);
	err = sideband->rings ? open_program_events(sideband) : -errno;
	if (err)
		close_rings(sideband);
	sideband->cpu_in_transit = err == -ENODEV;
	return err;
}

bool sideband_cpus_have_changed(const struct sideband *sideband)
{
	return sideband->cpu_in_transit ||
	       sideband->cpu_changes != probes_cpu_changes(sideband->probes);
}

int sideband_open(struct sideband *sideband, const struct probes *probes, const struct query *query)
{
	int err;

	if (!machine_proc_is_ours()) {
		log_error("/proc is of another PID namespace, so frames would get other programs' "
			  "names; mount this one's, as `unshare --mount-proc' does");
		return -EXDEV;
	}
	sideband->probes = probes;
	sideband->query = query;
	sideband->cpus = mem_alloc(probes->config.cpus, sizeof(*sideband->cpus));
	sideband->program_events = mem_alloc(probes->config.cpus, sizeof(int));
	err = open_rings(sideband);
	if (err && !sideband_cpus_have_changed(sideband)) {
		counter_log_error(NULL, err);
		return err;
	}
	if (!probes->settings->descendants)
		read_present_mappings(sideband);
	return 0;
}

void sideband_reopen(struct sideband *sideband)
{
	sideband_read(sideband);
	close_rings(sideband);
	sideband->rescan = true;
	open_rings(sideband);
}

void sideband_take_losses(struct sideband *sideband, uint64_t lost[LOSSES])
{
	lost[LOSS_MAPPINGS] += sideband->lost;
	lost[LOSS_THROTTLED] += sideband->throttled;
	lost[LOSS_DENIED] += sideband->spaces.denied;
	sideband->lost = sideband->throttled = sideband->spaces.denied = 0;
}

int sideband_ring(const struct sideband *sideband, size_t index)
{
	return perf_buffer__buffer_fd(sideband->rings, index);
}

int sideband_fd(const struct sideband *sideband)
{
	return sideband->rings ? perf_buffer__epoll_fd(sideband->rings) : -1;
}

static int earliest_first(const void *left, const void *right)
{
	return COMPARE(((const struct held_record *)left)->time_ns,
		       ((const struct held_record *)right)->time_ns);
}

void sideband_read(struct sideband *sideband)
{
	if (sideband->rings)
		perf_buffer__consume(sideband->rings);
	mem_sort(sideband->held, sideband->nr_held, sizeof(*sideband->held), earliest_first);
	for (size_t i = 0; i < sideband->nr_held; i++)
		record_foresee(&sideband->spaces, sideband->held[i].record);
}

void sideband_advance(struct sideband *sideband, uint64_t to_ns)
{
	for (; sideband->applied < sideband->nr_held; sideband->applied++) {
		const struct held_record *held = &sideband->held[sideband->applied];

		if (held->time_ns > to_ns)
			break;
		record_apply(&sideband->spaces, held->record, held->time_ns);
		free(held->record);
	}
}

static bool is_gone(int pid)
{
	return kill(pid, 0) && errno == ESRCH;
}

/* The record of an exit may have been lost, and a late sample can bring a process back. */
void sideband_flush(struct sideband *sideband, uint64_t to_ns)
{
	bool doubts_all = sideband->rescan || to_ns > sideband->doubted_ns + DOUBT_EVERY_NS;

	sideband_advance(sideband, to_ns);
	if (sideband->applied) {
		sideband->nr_held -= sideband->applied;
		memmove(sideband->held, sideband->held + sideband->applied,
			sideband->nr_held * sizeof(*sideband->held));
		sideband->applied = 0;
	}
	spaces_sweep(&sideband->spaces, is_gone, doubts_all);
	if (doubts_all)
		sideband->doubted_ns = to_ns;
	if (sideband->rescan)
		read_present_mappings(sideband);
	sideband->rescan = false;
	sideband->probes->skel->bss->mappings_replaced = sideband->spaces.replaced;
}

void sideband_evict(struct sideband *sideband, uint64_t named_ns)
{
	if (named_ns < sideband->evicted_ns + EVICT_EVERY_NS)
		return;
	sideband->evicted_ns = named_ns;
	spaces_evict_objects(&sideband->spaces, named_ns);
}

void sideband_close(struct sideband *sideband)
{
	close_rings(sideband);
	for (size_t i = 0; i < sideband->nr_held; i++)
		free(sideband->held[i].record);
	free(sideband->held);
	free(sideband->cpus);
	free(sideband->program_events);
	spaces_release(&sideband->spaces);
}

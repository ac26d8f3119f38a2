#include "live/sideband.h"

#include "kwork.skel.h"
#include "live/counters.h"
#include "live/machine.h"
#include "symbols/proc.h"
#include "symbols/records.h"
#include "util/log.h"
#include "util/mem.h"

#include <signal.h>
#include <string.h>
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

static enum bpf_perf_event_ret hold(void *context, int cpu, struct perf_event_header *record)
{
	struct sideband *sideband = context;

	if (record->type == PERF_RECORD_LOST) {
		sideband->lost += ((const struct lost_record *)record)->count;
		sideband->rescan = true;
	} else if (record->type == PERF_RECORD_THROTTLE) {
		sideband->throttled++;
	} else {
		/* Each ends in its time. */
		*array_push(sideband->held, sideband->nr_held, sideband->held_capacity) =
			(struct held_record){
				((const uint64_t *)record)[record->size / sizeof(uint64_t) - 1],
				memcpy(mem_alloc(1, record->size), record, record->size),
			};
	}
	return LIBBPF_PERF_EVENT_CONT;
}

/* The records tell only of changes. */
static void read_present_mappings(struct sideband *sideband)
{
	const struct filter *filter = sideband->request->filter;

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

/* On every CPU, since a task may map a file on one that is not sampled. */
static int open_rings(struct sideband *sideband)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = true,
		.mmap = true, /* mmap2 alone gives nothing */
		.mmap2 = true,
		.build_id = true,
		.comm = true,
		.comm_exec = true,
		.task = true,
		.ksymbol = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};
	LIBBPF_OPTS(perf_buffer_raw_opts, options, .cpus = sideband->cpus,
		    .map_keys = sideband->cpus);

	list_online_cpus(sideband);
	options.cpu_cnt = (int)sideband->nr_cpus;
	sideband->rings =
		perf_buffer__new_raw(bpf_map__fd(sideband->probes->skel->maps.sideband),
				     RING_BYTES / getpagesize(), &attr, hold, sideband, &options);
	sideband->cpu_in_transit = !sideband->rings && errno == ENODEV;
	return sideband->rings ? 0 : -errno;
}

bool sideband_cpus_have_changed(const struct sideband *sideband)
{
	return sideband->cpu_in_transit ||
	       sideband->cpu_changes != probes_cpu_changes(sideband->probes);
}

int sideband_open(struct sideband *sideband, const struct probes *probes,
		  const struct request *request)
{
	int err;

	if (!machine_proc_is_ours()) {
		log_error("/proc is of another PID namespace, so frames would get other programs' "
			  "names; mount this one's, as `unshare --mount-proc' does");
		return -EXDEV;
	}
	sideband->probes = probes;
	sideband->request = request;
	sideband->cpus = mem_alloc(probes->config.cpus, sizeof(*sideband->cpus));
	err = open_rings(sideband);
	if (err && !sideband_cpus_have_changed(sideband)) {
		counter_log_error(NULL, err);
		return err;
	}
	if (!request->descendants)
		read_present_mappings(sideband);
	return 0;
}

void sideband_reopen(struct sideband *sideband)
{
	sideband_read(sideband);
	perf_buffer__free(sideband->rings);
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
void sideband_settle(struct sideband *sideband, uint64_t to_ns)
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
	perf_buffer__free(sideband->rings);
	for (size_t i = 0; i < sideband->nr_held; i++)
		free(sideband->held[i].record);
	free(sideband->held);
	free(sideband->cpus);
	spaces_release(&sideband->spaces);
}

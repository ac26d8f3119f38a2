#include "live/sideband.h"

#include "kwork.skel.h"
#include "live/counters.h"
#include "live/machine.h"
#include "symbols/proc.h"
#include "symbols/records.h"
#include "util/mem.h"

#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The kernel wakes the reader when a ring is half full. */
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

/* On every CPU, since a task may map a file on one that is not sampled. */
static int open_rings(struct sideband *sideband, const struct probes *probes)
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
	LIBBPF_OPTS(perf_buffer_raw_opts, options, .cpu_cnt = (int)sideband->nr_cpus,
		    .cpus = sideband->cpus, .map_keys = sideband->cpus);

	sideband->rings =
		perf_buffer__new_raw(bpf_map__fd(probes->skel->maps.sideband),
				     RING_BYTES / getpagesize(), &attr, hold, sideband, &options);
	return sideband->rings ? 0 : -errno;
}

int sideband_open(struct sideband *sideband, const struct probes *probes,
		  const struct request *request)
{
	struct ids online = { 0 };
	int err;

	sideband->probes = probes;
	sideband->request = request;
	sideband->cpus = mem_alloc(probes->config.cpus, sizeof(*sideband->cpus));
	machine_online_cpus(&online);
	for (int cpu = 0; cpu < (int)probes->config.cpus; cpu++) {
		if (ids_allow(&online, cpu))
			sideband->cpus[sideband->nr_cpus++] = cpu;
	}
	ids_free(&online);
	err = open_rings(sideband, probes);
	if (err)
		counter_log_error(NULL, err);
	else if (!request->descendants)
		read_present_mappings(sideband);
	return err;
}

int sideband_ring(const struct sideband *sideband, size_t index)
{
	return perf_buffer__buffer_fd(sideband->rings, index);
}

int sideband_fd(const struct sideband *sideband)
{
	return perf_buffer__epoll_fd(sideband->rings);
}

static int earliest_first(const void *left, const void *right)
{
	return COMPARE(((const struct held_record *)left)->time_ns,
		       ((const struct held_record *)right)->time_ns);
}

void sideband_read(struct sideband *sideband)
{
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

void sideband_settle(struct sideband *sideband, uint64_t to_ns)
{
	sideband_advance(sideband, to_ns);
	if (sideband->applied) {
		sideband->nr_held -= sideband->applied;
		memmove(sideband->held, sideband->held + sideband->applied,
			sideband->nr_held * sizeof(*sideband->held));
		sideband->applied = 0;
	}
	spaces_sweep(&sideband->spaces, is_gone);
	if (sideband->rescan)
		read_present_mappings(sideband);
	sideband->rescan = false;
	sideband->probes->skel->bss->mappings_replaced = sideband->spaces.replaced;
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

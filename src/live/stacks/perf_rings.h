/* One perf ring for each online CPU, to which the kernel writes the sideband records. */
#pragma once

#include "live/loader/probes.h"

#include <bpf/libbpf.h>

struct perf_rings {
	struct perf_buffer *buffer; /* NULL if a CPU went away while the rings were opened */
	int *cpus;		    /* of each ring */
	size_t nr_cpus;
	int *ksymbol_fds; /* events that write the records of BPF programs to each ring */
	size_t nr_ksymbol_fds;
	uint64_t generation;  /* how often the rings have been opened */
	uint64_t cpu_changes; /* probes_cpu_changes() before the last time */
	bool cpu_in_transit;  /* a CPU was listed as online, but refused an event */
};

/* Returns a negative errno on failure. perf_rings_read() passes each record to `take`. */
int perf_rings_open(struct perf_rings *rings, const struct probes *probes,
		    perf_buffer_event_fn take, void *context);

/* A CPU that goes offline loses its perf events for good, and one that comes online has none. */
bool perf_rings_cpus_changed(const struct perf_rings *rings, const struct probes *probes);

void perf_rings_read(struct perf_rings *rings);
void perf_rings_close(struct perf_rings *rings);

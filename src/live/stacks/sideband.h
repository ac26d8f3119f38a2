/* Keeps every process's mappings in step with the samples, from the kernel's records of them. */
#pragma once

#include "live/loader/probes.h"
#include "symbols/spaces.h"

struct perf_buffer;
struct held_record;

struct sideband {
	const struct probes *probes;
	const struct query *query;
	struct spaces spaces;
	struct perf_buffer *rings; /* NULL if a CPU went away while they were opened */
	int *cpus;		   /* of each ring */
	size_t nr_cpus;
	int *program_events; /* for the first rings: descriptors that tell of BPF programs */
	size_t nr_program_events;
	uint64_t cpu_changes;	  /* before they were */
	bool cpu_in_transit;	  /* it was listed as online, but took no event */
	struct held_record *held; /* read, and not applied yet; in order of time */
	size_t nr_held;
	size_t held_capacity;
	size_t applied;
	uint64_t lost;
	uint64_t throttled;
	uint64_t doubted_ns; /* when every process was last looked for */
	uint64_t evicted_ns;
	bool rescan;
};

/* Logs the cause and returns a negative errno on failure; close it even so. */
int sideband_open(struct sideband *sideband, const struct probes *probes,
		  const struct query *query);

/* A CPU that goes offline loses its perf events for good, and one that comes online has none. */
bool sideband_cpus_have_changed(const struct sideband *sideband);

/* Between two drains. It may leave no rings. */
void sideband_reopen(struct sideband *sideband);

/* Adds those since the last call. */
void sideband_take_losses(struct sideband *sideband, uint64_t lost[LOSSES]);

/* The descriptor of one ring, and one that is readable when any ring wants reading. */
int sideband_ring(const struct sideband *sideband, size_t index);
int sideband_fd(const struct sideband *sideband);

/* A drain is one read, then advances to later and later times, then one settle. */
void sideband_read(struct sideband *sideband);
void sideband_advance(struct sideband *sideband, uint64_t to_ns);
void sideband_flush(struct sideband *sideband, uint64_t to_ns);

/* Lets go of the files that no process maps. All frames from before `named_ns` have their names. */
void sideband_evict(struct sideband *sideband, uint64_t named_ns);

void sideband_close(struct sideband *sideband);

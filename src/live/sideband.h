/* Keeps every process's mappings in step with the samples, from the kernel's records of them. */
#pragma once

#include "live/probes.h"
#include "symbols/spaces.h"

struct perf_buffer;
struct held_record;

struct sideband {
	const struct probes *probes;
	const struct request *request;
	struct spaces spaces;
	struct perf_buffer *rings;
	int *cpus; /* of each ring */
	size_t nr_cpus;
	struct held_record *held; /* read, and not applied yet; in order of time */
	size_t nr_held;
	size_t held_capacity;
	size_t applied;
	uint64_t lost; /* the caller takes these two and clears them */
	uint64_t throttled;
	bool rescan;
};

/* Logs the cause and returns a negative errno on failure; close it even so. */
int sideband_open(struct sideband *sideband, const struct probes *probes,
		  const struct request *request);

/* The descriptor of one ring, and one that is readable when any ring wants reading. */
int sideband_ring(const struct sideband *sideband, size_t index);
int sideband_fd(const struct sideband *sideband);

/* A drain is one read, then advances to later and later times, then one settle. */
void sideband_read(struct sideband *sideband);
void sideband_advance(struct sideband *sideband, uint64_t to_ns);
void sideband_settle(struct sideband *sideband, uint64_t to_ns);

void sideband_close(struct sideband *sideband);

/* Reads and evicts from the kernel's table of cgroup names. Only for the collector thread. */
#pragma once

#include "live/loader/probes.h"

/* The path below the cgroup2 mount, which the caller frees. NULL if the table lacks a name. */
char *cgroup_reader_path(const struct probes *probes, uint64_t id);

struct cgroup_sweeper {
	uint64_t swept_ns;
	uint64_t kept; /* entries that the last sweep left */
};

/*
 * Call it at every poll. Once the table is a quarter full, it evicts the entries that no task slot
 * refers to and that no BPF program has looked up lately.
 */
void cgroup_reader_sweep(struct cgroup_sweeper *sweeper, const struct probes *probes, uint64_t now);

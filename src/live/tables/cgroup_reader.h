/* Reads the kernel's table of cgroups' names, and keeps room in it. For the collector alone. */
#pragma once

#include "live/loader/probes.h"

/* From the top of the cgroup2 mount. To be freed; NULL if a name found no room. */
char *cgroup_reader_path(const struct probes *probes, uint64_t id);

struct cgroup_sweeper {
	uint64_t swept_ns;
	uint64_t kept; /* entries that the last sweep left */
};

/*
 * Call it often. Once the table is a quarter full, it frees the entries that no slot needs and that
 * nothing has asked for lately.
 */
void cgroup_reader_sweep(struct cgroup_sweeper *sweeper, const struct probes *probes, uint64_t now);

/* The waits that have not ended at a window's edge. A starved task fires no event. */
#pragma once

#include "live/loader/probes.h"

#define UNKNOWN_CPU ((__u32)NO_ID)

struct open_waits {
	struct kw_open_wait *at;
	size_t count;
	bool is_listed;
};

/* Makes each task that is waiting now count its wait from `start_ns`, unless it began later. */
void open_waits_begin(const struct probes *probes, uint64_t start_ns);

/* Lists the waits on the chosen CPUs that had lasted LONG_WAIT_NS by `end_ns`. */
void open_waits_list(struct open_waits *waits, const struct probes *probes, uint64_t end_ns);

/* The same at a window's edge. Only the first call makes the list, so that all callers agree. */
const struct open_waits *open_waits_at(struct open_waits *waits, const struct probes *probes,
				       const struct snapshot *window);
void open_waits_release(struct open_waits *waits);

/* Returns one share for each CPU owner, which add up to `length_ns`. The caller frees them. */
struct kw_share *open_wait_split(const struct probes *probes, const struct kw_open_wait *wait,
				 uint64_t length_ns, size_t *count);

/* The waits that are open at a window's edge. A task that is starved has no other. */
#pragma once

#include "live/loader/probes.h"

#define UNKNOWN_CPU ((__u32)NO_ID)

/* Has every task that is waiting now count its wait from `start_ns`, unless that began later. */
void open_waits_begin(const struct probes *probes, uint64_t start_ns);

/* Those on the chosen CPUs that had lasted LONG_WAIT_NS by `end_ns`. To be freed. */
struct kw_open_wait *open_waits_list(const struct probes *probes, uint64_t end_ns, size_t *count);

/* Who held a victim's CPUs, with one share for each holder. They add up to `length_ns`. To be
 * freed. */
struct kw_share *open_wait_split(const struct probes *probes, const struct kw_open_wait *wait,
				 uint64_t length_ns, size_t *count);

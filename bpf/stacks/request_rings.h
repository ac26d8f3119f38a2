/*
 * Keeps a CPU to one writer of the rings that request unwind tables and names.
 *
 * The lock:* tracepoints fire while a ring's lock is held. A hit there unwinds the same stack, has
 * the same request, and would wait for that lock for ever. A later walk repeats a refused request.
 */
#pragma once

#include "core/maps.h"

/* CPUs that share a flag only refuse each other's requests now and then. */
#define KW_REQUEST_FLAGS 256

extern const volatile bool counts_hits;
extern __u64 requests_under_way[KW_REQUEST_FLAGS];

static __always_inline __u64 *request_flag(void)
{
	return &requests_under_way[bpf_get_smp_processor_id() % KW_REQUEST_FLAGS];
}

/* Returns whether the caller may write to a ring. If so, it must then call request_end(). */
static __always_inline bool request_begin(void)
{
	return !counts_hits || !__sync_lock_test_and_set(request_flag(), 1);
}

static __always_inline void request_end(void)
{
	if (counts_hits)
		*request_flag() = 0;
}

/* Compiler hints, arithmetic and hashing, for BPF and for the host. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

/* The kernel's headers define it as a mere `inline'. */
#undef __always_inline
#define __always_inline inline __attribute__((always_inline))

#define kw_line_aligned __attribute__((aligned(64)))
#define kw_barrier() __asm__ volatile("" ::: "memory")
#define kw_once(x) (*(volatile __typeof__(x) *)&(x))
#define kw_unlikely(x) __builtin_expect(!!(x), 0)

/*
 * Hides what the compiler knows about an index, so that the bounds check that follows stays where
 * the verifier needs it. Linux 6.1 forgets the bounds of a value at an OR.
 */
#define kw_opaque(index) __asm__ volatile("" : "+r"(index))

/*
 * Bounds a value where the compiler has spilled it. With a check in C it may test one copy and use
 * another, and Linux 6.1 does not know that the two are equal.
 */
#define kw_clamp(value, limit)                                                                     \
	__asm__ volatile("if %0 <= %1 goto +1; %0 = %1" : "+r"(value) : "r"(limit))

#define KW_GOLDEN 0x9e3779b97f4a7c15ULL /* 2^64 / the golden ratio */

static __always_inline __u64 kw_min(__u64 a, __u64 b)
{
	return a < b ? a : b;
}

static __always_inline __u64 kw_max(__u64 a, __u64 b)
{
	return a > b ? a : b;
}

static __always_inline __u64 hash_step(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * KW_GOLDEN;
	return hash ^ hash >> 29;
}

/* The nth index to probe for a key. Probes are far apart, and unrelated to the next key's. */
static __always_inline __u32 probe_of(__u64 key, __u32 probe)
{
	__u64 mixed = key * KW_GOLDEN;

	return ((mixed ^ mixed >> 32) + probe) * KW_GOLDEN >> 40;
}

/*
 * The same within a table, for a slow path. The first few probes stay in the table's first eighth,
 * so the reader of a table that is nearly empty touches few of its pages.
 */
#define KW_NEAR_PROBES 4

static __always_inline __u32 probe_near_first(__u64 key, __u32 probe, __u32 mask)
{
	return probe_of(key, probe) & (probe < KW_NEAR_PROBES ? mask / 8 : mask);
}

/*
 * The log-linear histogram of durations, for BPF and for the host.
 *
 * Buckets are 8 ns wide below 128 ns. From there each power of two has eight, so the middle of a
 * bucket is within 6.25% of any value in it. The last one also takes everything beyond 137 s.
 */
#pragma once

#include <linux/types.h>

#define KW_BUCKETS 256
#define KW_BUCKET_UNIT_BITS 3
#define KW_BUCKET_STEPS 8

#ifndef __always_inline
#define __always_inline inline __attribute__((always_inline))
#endif

/*
 * Hides what the compiler knows about an index, so that the bounds check after it stays where the
 * verifier needs it. Linux 6.1 forgets the bounds of a value at an OR.
 */
#define kw_opaque(index) __asm__ volatile("" : "+r"(index))

static __always_inline __u64 bucket_of(__u64 ns)
{
	__u64 units = ns >> KW_BUCKET_UNIT_BITS;
	__u64 base = 0;

	if (units >> 34)
		return KW_BUCKETS - 1;
#define HALVE(bits)                                                                                \
	if (units >= (__u64)KW_BUCKET_STEPS << (bits)) {                                           \
		units >>= (bits);                                                                  \
		base += (__u64)(bits)*KW_BUCKET_STEPS;                                             \
	}
	HALVE(16)
	HALVE(8)
	HALVE(4)
	HALVE(2)
	HALVE(1)
#undef HALVE
	base += units;
	kw_opaque(base);
	return base & (KW_BUCKETS - 1);
}

/* The least value in a bucket. The bucket ends just before bucket_low(bucket + 1). */
static __always_inline __u64 bucket_low(__u32 bucket)
{
	__u64 units = bucket;

	if (bucket >= 2 * KW_BUCKET_STEPS)
		units = (__u64)(KW_BUCKET_STEPS + bucket % KW_BUCKET_STEPS)
			<< (bucket / KW_BUCKET_STEPS - 1);
	return units << KW_BUCKET_UNIT_BITS;
}

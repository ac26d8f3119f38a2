/*
 * The log-linear histogram of durations, for BPF and for the host.
 *
 * Buckets are 8 ns wide below 128 ns. From there each power of two has eight, so the middle of a
 * bucket is within 6.25% of any value in it. The last one also takes everything beyond 137 s.
 */
#pragma once

#include "shared/base.h"

#define KW_BUCKETS 256
#define KW_BUCKET_UNIT_BITS 3
#define KW_BUCKET_STEPS 8

/* For units under 256, indexed by their high four bits: how many low bits a bucket drops. */
#define KW_BUCKET_SHIFTS 0x4444444433332210ULL

/* BPF cannot count leading zeros. Short durations are the frequent ones, and take one branch. */
static __always_inline __u64 bucket_of(__u64 ns)
{
	__u64 units = ns >> KW_BUCKET_UNIT_BITS;
	__u64 shifted = 0, shift, bucket;

#define SHIFT_DOWN(bits)                                                                           \
	if (units >= 16ULL << (bits)) {                                                            \
		units >>= (bits);                                                                  \
		shifted += (bits);                                                                 \
		kw_opaque(units);                                                                  \
	}
	if (__builtin_expect(units >= 16 << 8, 0)) {
		if (units >> 34)
			return KW_BUCKETS - 1;
		SHIFT_DOWN(16)
		SHIFT_DOWN(8)
	}
	SHIFT_DOWN(4)
#undef SHIFT_DOWN
	shift = KW_BUCKET_SHIFTS >> (units >> 4) * 4 & 0xf;
	bucket = (shifted + shift) * KW_BUCKET_STEPS + (units >> shift);
	kw_opaque(bucket);
	return bucket & (KW_BUCKETS - 1);
}

/* The smallest value in a bucket. The bucket ends just before bucket_low(bucket + 1). */
static __always_inline __u64 bucket_low(__u32 bucket)
{
	__u64 units = bucket;

	if (bucket >= 2 * KW_BUCKET_STEPS)
		units = (__u64)(KW_BUCKET_STEPS + bucket % KW_BUCKET_STEPS)
			<< (bucket / KW_BUCKET_STEPS - 1);
	return units << KW_BUCKET_UNIT_BITS;
}

/*
 * The layout of the table of sampled stacks, which the BPF programs share with the loader.
 *
 * There are two generations, and writers use one while the reader drains the other. In each, the
 * records lie end to end at their real length, and an index finds them by hash. The CPU is part of
 * a record's key, so its sums have one writer.
 */
#pragma once

#include "shared/tables.h"

#define KW_PERF_EVENTS 16
#define KW_STACK_DEPTH 256
#define KW_SYMBOL_LEN 600 /* the kernel's longest name, with an offset, a size and a module */

/* A program is told of its event by a cookie: the event's index, these flags, and its period. */
#define KW_COOKIE_CLOCK (1 << 4)   /* it fires in the timer interrupt, never inside another */
#define KW_COOKIE_OWN_IRQ (1 << 5) /* it fires in an IRQ handler of its own */
#define KW_COOKIE_COUNTED (1 << 6) /* a sample weighs what the counter says, not the period */
#define KW_COOKIE_PERIOD_SHIFT 8

/* Whole words, with no padding, since it is hashed. */
struct kw_stack_key {
	char comm[KW_COMM_LEN];
	__u64 cgroup;
	struct task_id id;
	__u32 context_row;
	__u16 kernel_frames;
	__u16 user_frames;
	__u16 cpu;
	__u8 event;
	__u8 context;
};

struct kw_stack {
	__u64 hash;
	__u64 samples;
	__u64 period;
	__u64 first_ns; /* says which of the process's mappings its addresses are in */
	__u64 indexed_at;
	struct kw_stack_key key;
	__u64 frames[]; /* leaf first: the kernel's, then the user's */
};

#define KW_STACK_HEAD_WORDS (sizeof(struct kw_stack) / sizeof(__u64))
#define KW_STACK_MAX_WORDS (KW_STACK_HEAD_WORDS + 2 * KW_STACK_DEPTH)

/* Both counts are in one word, so that the records that fit are always the first ones. */
#define KW_TAKEN_STACK (1ULL << 40)

struct kw_generation {
	__u64 taken; /* stacks asked for, times KW_TAKEN_STACK, and their words */
	__u64 unused[7];
	__u64 words[];
};

static __always_inline __u64 generation_bytes(const struct kw_sampling *sampling)
{
	return sizeof(struct kw_generation) + sampling->words * sizeof(__u64);
}

struct kw_sample_sums {
	__u64 counter; /* its reading at the last sample */
	__u64 slice;   /* tells the stay on the CPU that it fell in from others */
	__u64 missed;  /* samples that were due and never came */
	__u64 overflow_samples;
	__u64 overflow_period;
};

struct kw_sampler {
	struct kw_sample_sums events[KW_PERF_EVENTS];
} kw_line_aligned;

/* Whether a record may start at `word` as the generation's stack number `stack`. */
static __always_inline bool stack_fits(__u64 stack, __u64 word, __u64 stacks, __u64 words)
{
	return stack < stacks && word <= words - KW_STACK_MAX_WORDS;
}

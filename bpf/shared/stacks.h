/*
 * The layout of the stack table, shared by the BPF programs and the loader.
 *
 * There are two generations (see generation.h). In each, the records lie end to end at their real
 * length, and an index finds them by hash.
 */
#pragma once

#include "shared/tables.h"

#define KW_PERF_EVENTS 16
#define KW_EACH_PERF_EVENT(X)                                                                      \
	X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define KW_STACK_DEPTH 256
#define KW_SYMBOL_LEN 600 /* the kernel's longest name, with an offset, a size and a module */

/* The attach cookie describes the perf event: its index, these flags, and its period. */
#define KW_COOKIE_CLOCK (1 << 4)   /* fires in the timer interrupt, never inside another */
#define KW_COOKIE_OWN_IRQ (1 << 5) /* fires in an IRQ handler of its own */
#define KW_COOKIE_COUNTED (1 << 6) /* a sample's weight is the counter's delta */
#define KW_COOKIE_PRECISE (1 << 7) /* has precise_ip, and so a call chain of perf's making */
#define KW_COOKIE_PERIOD_SHIFT 8

/* Hashed as whole words, so it must have no padding. */
struct kw_stack_key {
	char comm[KW_COMM_LEN];
	__u64 cgroup;
	struct task_id id;
	union {
		__u32 context_row; /* if the context is work */
		struct {
			__u16 call;
			__u16 facts;
		} sleep; /* if sleeps are summed; see struct kw_sleep_cause */
	};
	__u16 kernel_frames;
	__u16 user_frames;
	__u16 cpu;
	__u8 event;
	__u8 context;
	__u32 uid;
	__u32 waker; /* of that sleep, or the one whose stack this is */
};

struct kw_stack {
	__u64 hash;
	__u64 samples;
	__u64 period;
	__u64 first_ns; /* time of the first sample, which selects the process's mappings */
	__u64 indexed_at;
	struct kw_stack_key key;
	__u64 frames[]; /* leaf first: the kernel's, then the user's */
};

#define KW_STACK_HEAD_WORDS (sizeof(struct kw_stack) / sizeof(__u64))
#define KW_STACK_MAX_WORDS (KW_STACK_HEAD_WORDS + 2 * KW_STACK_DEPTH)

static __always_inline __u64 stack_record_bytes(const struct kw_stack_key *key)
{
	return sizeof(struct kw_stack) + (key->kernel_frames + key->user_frames) * sizeof(__u64);
}

/* `taken` holds two counts in one word, so that the records that fit are always the first ones. */
#define KW_TAKEN_STACK (1ULL << 40)

struct kw_generation {
	__u64 taken; /* stacks requested * KW_TAKEN_STACK + words requested */
	__u64 unused[7];
	__u64 words[];
};

static __always_inline __u64 generation_bytes(const struct kw_sampling *sampling)
{
	return sizeof(struct kw_generation) + sampling->words * sizeof(__u64);
}

struct kw_sample_sums {
	__u64 counter; /* the counter's value at the last sample */
	__u64 slice;   /* identifies the time slice of the last sample */
	__u64 missed;  /* samples that were due and never came */
	__u64 overflow_samples;
	__u64 overflow_period;
};

/* A tracepoint's hits on one CPU. */
struct kw_hits {
	__u64 count;	    /* with a period, all of them; otherwise those of the interval */
	__u64 count_before; /* of the interval before */
	__u64 interval;	    /* the time, counted in intervals */
};

/*
 * Hits nest, and newer kernels preempt them, so no enum kw_writer suits them. Each claims one of
 * its CPU's writers, which has a guard and a scratch space.
 */
#define KW_HIT_WRITERS 16

struct kw_hit_writer {
	__u64 is_taken;
	__u64 guard; /* see generation.h */
};

struct kw_sampler {
	struct kw_sample_sums events[KW_PERF_EVENTS];
	struct kw_hits hits[KW_PERF_EVENTS];
	struct kw_hit_writer writers[KW_HIT_WRITERS];
} kw_line_aligned;

/* Whether the generation's record number `stack` may start at `word`. */
static __always_inline bool stack_fits(__u64 stack, __u64 word, __u64 stacks, __u64 words)
{
	return stack < stacks && word <= words - KW_STACK_MAX_WORDS;
}

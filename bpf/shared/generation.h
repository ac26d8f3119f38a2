/*
 * Lets programs write to one generation of a table while the reader drains the other. Compiles for
 * BPF and for the host.
 *
 * A writer makes its guard odd before it picks a generation, and even when it is done. The reader
 * flips the generation, and then waits for each odd guard to change (probes_flip()):
 *
 *	writer				reader
 *	guard++ (odd), full barrier	in_use++, full barrier
 *	reads in_use			reads the guard
 *	writes to that generation	if odd, waits for it to change
 *	guard++ (even)			drains the old generation
 *
 * Either the writer sees the flip, or the reader sees the odd guard. Each kind of writer has its
 * own guard on each CPU. With a shared one, a sample that interrupted a hook would make the guard
 * even, and the reader would drain the table under both.
 */
#pragma once

#include "shared/tables.h"

/* Returns the generation to write to. */
static __always_inline __u32 guard_enter(__u64 *guard, const __u32 *in_use)
{
	__sync_lock_test_and_set(guard, *guard + 1);
	return kw_once(*in_use) % 2;
}

static __always_inline void guard_leave(__u64 *guard)
{
	__sync_lock_test_and_set(guard, *guard + 1);
}

/* The same with no locked instruction, for x86, whose stores are seen in their order. */
static __always_inline void guard_leave_in_order(__u64 *guard)
{
	kw_barrier();
	kw_once(*guard) = *guard + 1;
}

static __always_inline __u32 generation_enter(struct kw_cpu *cpu, enum kw_writer writer,
					      const __u32 *in_use)
{
	return guard_enter(&cpu->guards[writer], in_use);
}

static __always_inline void generation_leave(struct kw_cpu *cpu, enum kw_writer writer)
{
	guard_leave(&cpu->guards[writer]);
}

/* Pairs and sleeps have a bitmap of their used entries. Each generation has words of its own. */
static __always_inline __u32 generation_bitmap_words(__u32 capacity)
{
	return (capacity + 63) / 64;
}

static __always_inline __u32 generation_bitmap_word(__u32 generation, __u32 capacity, __u32 index)
{
	return generation * generation_bitmap_words(capacity) + (index & (capacity - 1)) / 64;
}

static __always_inline void generation_mark(__u64 *word, __u32 capacity, __u32 index)
{
	if (word)
		__sync_fetch_and_or(word, 1ULL << (index & (capacity - 1)) % 64);
}

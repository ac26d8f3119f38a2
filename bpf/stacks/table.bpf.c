/*
 * The stack table's lookups and inserts. They take no lock, so a sample can interrupt them. Each
 * loop is in a global function, so that the verifier walks the code after the loop only once.
 * Each tests config.sampling.stacks, since Linux 6.1 verifies it even if its calls are dead.
 */
#include "stacks/table.h"
#include "tasks/identity.h"

#define KW_STACK_PROBES 16

/* The reader is woken when a generation is a quarter full. */
#define KW_WAKE_DIVISOR 4

/* The loader also sets the size of a generation. An index entry is 1 + the record's word, or 0. */
KW_ARRAY(generations, struct kw_generation, BPF_F_MMAPABLE)
KW_ARRAY(stack_index, __u64, BPF_F_MMAPABLE)

static __always_inline __u32 frames_of(const struct kw_stack_key *key)
{
	return key->kernel_frames + key->user_frames;
}

__noinline __u64 stack_hash(const struct kw_scratch *scratch, __u64 hash)
{
	const __u64 *words = (const __u64 *)scratch;
	__u64 count;

	if (!config.sampling.stacks || !scratch)
		return 0;
	count = sizeof(scratch->key) / sizeof(*words) + frames_of(&scratch->key);
	for (__u64 i = 0; i < offsetof(struct kw_scratch, unwinder) / sizeof(*words); i++) {
		__u64 reached = i;

		kw_opaque(reached);
		if (reached >= count)
			break;
		hash = hash_step(hash, words[i]);
	}
	return hash;
}

static __always_inline struct kw_stack *stack_at(__u32 generation_id, __u64 word)
{
	struct kw_generation *generation = generations_at(generation_id);

	kw_opaque(word);
	if (!config.sampling.stacks || !generation ||
	    word > config.sampling.words - KW_STACK_MAX_WORDS)
		return NULL;
	return (struct kw_stack *)&generation->words[word];
}

__noinline int stack_store(const struct kw_scratch *scratch, __u32 generation_id, __u64 word)
{
	struct kw_stack *stack = stack_at(generation_id, word);
	__u64 count;

	if (!scratch || !stack)
		return 0;
	stack->key = scratch->key;
	count = frames_of(&scratch->key);
	for (__u64 i = 0; i < 2 * KW_STACK_DEPTH; i++) {
		__u64 reached = i;

		kw_opaque(reached);
		if (reached >= count)
			break;
		stack->frames[i] = scratch->frames[i];
	}
	return 0;
}

static __always_inline __u32 index_probe(__u32 generation_id, __u64 hash, __u32 probe)
{
	return generation_id * (config.sampling.index_mask + 1) +
	       (probe_of(hash, probe) & config.sampling.index_mask);
}

/* Adds a sample to an existing record. Returns false if there is none. */
__noinline int stack_count(__u32 generation_id, __u64 hash, __u64 period)
{
	for (__u32 probe = 0; probe < KW_STACK_PROBES; probe++) {
		const __u64 *entry = stack_index_at(index_probe(generation_id, hash, probe));
		struct kw_stack *stack = entry ? stack_at(generation_id, *entry - 1) : NULL;

		if (!stack)
			break;
		if (stack->hash == hash) {
			stack->samples++;
			stack->period += period;
			return true;
		}
	}
	return false;
}

/* A record that gets no index entry is still drained. Its next sample just makes another record. */
__noinline __u32 stack_index_add(__u32 generation_id, __u64 hash, __u32 word)
{
	__u32 index = 0;

	for (__u32 probe = 0; config.sampling.stacks && probe < KW_STACK_PROBES; probe++) {
		__u64 *entry;

		index = index_probe(generation_id, hash, probe);
		entry = stack_index_at(index);
		if (!entry || (!*entry && !__sync_val_compare_and_swap(entry, 0, word + 1)))
			break;
	}
	return index;
}

static __always_inline bool crosses(__u64 before, __u64 added, __u64 mark)
{
	return before <= mark && before + added > mark;
}

/* The writer seeds the hash and the CPU is in the key, so a record's sums have only one writer. */
__noinline int stack_insert(const struct kw_scratch *scratch, __u64 writer, __u32 generation_id,
			    __u64 period)
{
	__u64 hash = stack_hash(scratch, writer), length, taken, word;
	struct kw_generation *generation;
	struct kw_stack *stack = NULL;

	if (stack_count(generation_id, hash, period))
		return KW_STACK_COUNTED;
	generation = generations_at(generation_id);
	if (!config.sampling.stacks || !scratch || !generation)
		return KW_STACK_NO_ROOM;
	length = KW_STACK_HEAD_WORDS + frames_of(&scratch->key);
	taken = __sync_fetch_and_add(&generation->taken, KW_TAKEN_STACK + length);
	word = taken % KW_TAKEN_STACK;
	if (stack_fits(taken / KW_TAKEN_STACK, word, config.sampling.stacks, config.sampling.words))
		stack = stack_at(generation_id, word);
	if (!stack)
		return KW_STACK_NO_ROOM;
	stack->hash = hash;
	stack->samples = 1;
	stack->period = period;
	stack->first_ns = bpf_ktime_get_ns();
	stack_store(scratch, generation_id, word);
	stack->indexed_at = stack_index_add(generation_id, hash, word);
	if (config.cgroups)
		cgroup_remember_path(bpf_get_current_task_btf()->cgroups->dfl_cgrp);
	if (taken / KW_TAKEN_STACK == config.sampling.stacks / KW_WAKE_DIVISOR ||
	    crosses(word, length, config.sampling.words / KW_WAKE_DIVISOR))
		return KW_STACK_WAKE_READER;
	return KW_STACK_COUNTED;
}

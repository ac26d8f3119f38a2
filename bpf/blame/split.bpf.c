/* Splits a finished wait among the owners of its CPUs, and adds the shares to the pairs. */
#include "blame/owners.h"
#include "shared/generation.h"

#define KW_SHARE_PROBES 8
#define KW_PAIR_PROBES (KW_NEAR_PROBES + 12)

/* A wait with more culprits than this is crowded. A share under 1/KW_CROWD of it is small. */
#define KW_CROWD 32

/*
 * Splitting takes a step for each slice that a wait spans, so hundreds of tasks that switch fast
 * would spend most of a CPU here. A token bucket allows one step per interval, with a burst.
 */
#define KW_STEP_INTERVAL_NS 1000
#define KW_BURST_NS 500000000

KW_ARRAY(pairs, struct kw_pair, BPF_F_MMAPABLE)
KW_ARRAY(used_pairs, __u64, BPF_F_MMAPABLE)

static __always_inline struct kw_blamer *this_blamer(void)
{
	return blamers_at(bpf_get_smp_processor_id());
}

/*
 * Adds time to an owner's share, and returns false if there is no room; the time then stays in
 * `left`. A cell is valid only while its share points back at it, so cells need no clearing.
 */
static __always_inline bool share_put(struct kw_blamer *blamer, __u64 owner, __u64 ns, bool may_add)
{
	for (__u64 probe = 0; probe < KW_SHARE_PROBES; probe++) {
		__u64 cell = ring_index((owner * KW_GOLDEN >> 54) + probe, KW_SHARE_CELLS);
		__u64 index = blamer->share_cells[cell];
		struct kw_share *share = &blamer->shares[ring_index(index, KW_SHARES)];

		if (index >= blamer->nr_shares || share->cell != cell) {
			if (!may_add || blamer->nr_shares == KW_SHARES)
				break;
			blamer->share_cells[cell] = blamer->nr_shares;
			share = &blamer->shares[ring_index(blamer->nr_shares++, KW_SHARES)];
			*share = (struct kw_share){ .owner = owner, .cell = cell };
		}
		if (share->owner == owner) {
			share->ns += ns;
			blamer->left -= ns;
			return true;
		}
	}
	return false;
}

/* Merges small culprits by name. Otherwise N runnable threads would make N * N pairs. */
static __always_inline __u64 owner_in_crowd(struct kw_blamer *blamer, __u64 owner, __u64 ns)
{
	const struct kw_alias *alias = alias_of(owner);

	if (ns >= blamer->small_ns || !alias || alias->owner != owner ||
	    owner >> KW_OWNER_KIND_SHIFT != KW_OWNER_TASK)
		return owner;
	blamer->crowded = true;
	return alias->name;
}

static __always_inline void share_add_inline(struct kw_blamer *blamer, __u64 owner, __u64 ns)
{
	ns = kw_min(ns, blamer->left);
	if (ns && !share_put(blamer, owner, ns, blamer->nr_shares < KW_CROWD))
		share_put(blamer, owner_in_crowd(blamer, owner, ns), ns, true);
}

__noinline int share_add(__u64 owner, __u64 ns)
{
	struct kw_blamer *blamer = this_blamer();

	if (blamer)
		share_add_inline(blamer, owner, ns);
	return 0;
}

/* Merges a share that was added before the wait turned out to be crowded. */
static long share_join_crowd(__u64 index, void *unused)
{
	struct kw_blamer *blamer = this_blamer();
	struct kw_share *share = blamer ? &blamer->shares[ring_index(index, KW_SHARES)] : NULL;
	__u64 ns = share ? share->ns : 0;

	if (!share)
		return 1;
	share->ns = 0;
	blamer->left += ns;
	share_add(owner_in_crowd(blamer, share->owner, ns), ns);
	return 0;
}

static long walk_next(__u64 step, void *unused)
{
	struct kw_blamer *blamer = this_blamer();
	const struct kw_blamer *walked = blamer ? blamers_at(blamer->walked_cpu) : NULL;

	if (!walked || !walk_step(&blamer->walk, &walked->line))
		return 1;
	blamer->paid_until += KW_STEP_INTERVAL_NS;
	share_add_inline(blamer, blamer->walk.owner, blamer->walk.ns);
	return !blamer->left;
}

__noinline int segment_split(const struct kw_wait_segment *segment)
{
	const struct kw_blamer *walked = segment ? blamers_at(segment->cpu) : NULL;
	const struct kw_cpu *cpu = segment ? cpus_at(segment->cpu) : NULL;
	struct kw_blamer *blamer = this_blamer();

	if (!walked || !cpu || !blamer)
		return 0;
	if (segment->quota)
		share_add(segment->quota, segment->throttled_ns);
	blamer->walked_cpu = segment->cpu;
	blamer->walk.segment = segment->span;
	/* On our own CPU a slice has just ended, so the open one is empty. */
	walk_begin(&blamer->walk, &walked->line,
		   walked == blamer ? 0 : owner_now(cpu, segment->cpu));
	if (blamer->walk.ns)
		share_add(blamer->walk.owner, blamer->walk.ns);
	bpf_loop(KW_WALK_STEPS, walk_next, NULL, 0);
	return 0;
}

/* Returns 1 + the pair's index, or 0 if the table is too full. */
__noinline __u32 pair_find(__u32 generation, __u64 victim, __u64 owner)
{
	__u64 key = hash_step(hash_step(0, victim), owner) | 1;
	__u32 size = config.blame.pairs;

	for (__u32 probe = 0; probe < KW_PAIR_PROBES; probe++) {
		__u32 index = generation * size + probe_near_first(key, probe, size - 1);
		struct kw_pair *pair = pairs_at(index);

		if (!pair)
			break;
		if (!pair->key && !__sync_val_compare_and_swap(&pair->key, 0, key)) {
			pair->victim = victim;
			pair->owner = owner;
			generation_mark(
				used_pairs_at(generation_bitmap_word(generation, size, index)),
				size, index);
		}
		if (pair->key == key)
			return index + 1;
	}
	return 0;
}

/* Time that gets no pair still counts in the victim's KW_OWNER_ALL, so the reader sees the loss. */
static __always_inline struct kw_pair *pair_add(const struct kw_blamer *blamer, __u64 owner,
						__u64 ns)
{
	struct kw_pair *pair = pairs_at(pair_find(blamer->generation, blamer->victim, owner) - 1);

	if (!pair)
		return NULL;
	pair->waits++;
	pair->delay += ns;
	pair->max = kw_max(pair->max, ns);
	if (blamer->worst_start) {
		pair->worst_start = blamer->worst_start;
		pair->worst_part = ns;
	}
	return pair;
}

static long share_charge(__u64 index, void *unused)
{
	const struct kw_blamer *blamer = this_blamer();
	const struct kw_share *share =
		blamer ? &blamer->shares[ring_index(index, KW_SHARES)] : NULL;

	/* Stop at the first failure: the rest would probably fail too, and slowly. */
	return !share || (share->ns && !pair_add(blamer, share->owner, share->ns));
}

static __always_inline void shares_charge(struct kw_blamer *blamer, __u64 start, __u64 ns)
{
	struct kw_pair *all;

	blamer->worst_start = 0;
	all = pair_add(blamer, KW_OWNER_ALL, ns);
	if (!all) {
		blamer->unpaired.waits++;
		blamer->unpaired.delay += ns;
		return;
	}
	if (ns > all->worst_part) {
		all->worst_start = blamer->worst_start = start;
		all->worst_part = ns;
		all->cpu = bpf_get_smp_processor_id();
	}
	bpf_loop(blamer->nr_shares, share_charge, NULL, 0);
	if (blamer->left)
		pair_add(blamer, KW_OWNER_UNKNOWN, blamer->left);
}

static __always_inline void shares_find(struct kw_blamer *blamer, struct kw_cpu *cpu,
					const struct kw_victim *victim)
{
	blamer->small_ns = blamer->left / KW_CROWD;
	blamer->crowded = false;
	for (__u32 segment = 0; segment < KW_SEGMENTS && segment <= victim->moves; segment++)
		segment_split(&victim->segments[segment]);
	if (blamer->crowded) {
		bpf_loop(KW_CROWD, share_join_crowd, NULL, 0);
		blamer->paid_until += KW_CROWD * KW_STEP_INTERVAL_NS;
		ledger_lose(&cpu->ledger, KW_LOSS_CROWDED);
	}
	if (blamer->left)
		ledger_lose(&cpu->ledger, KW_LOSS_UNSPLIT);
}

/* Splits the wait of the task in a slot, which has just ended on this CPU. Interrupts are off. */
__noinline int wait_split(__u32 index, __u64 now)
{
	struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());
	const struct kw_victim *victim = victims_at(index);
	struct kw_blamer *blamer = this_blamer();

	if (!cpu || !victim || !blamer)
		return 0;
	blamer->victim = victim->thread;
	blamer->left = now - victim->since;
	blamer->nr_shares = 0;
	blamer->paid_until = kw_max(blamer->paid_until, now);
	if (blamer->paid_until - now < KW_BURST_NS)
		shares_find(blamer, cpu, victim);
	else
		ledger_lose(&cpu->ledger, KW_LOSS_COSTLY);
	blamer->generation =
		generation_enter(cpu, KW_WRITER_SWITCH, &generations_in_use[KW_TABLE_PAIRS]);
	shares_charge(blamer, victim->since, now - victim->since);
	generation_leave(cpu, KW_WRITER_SWITCH);
	return 0;
}

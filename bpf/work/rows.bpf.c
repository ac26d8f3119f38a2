/* The slow path to a work row: further probes, and taking a new row from the pool. */
#include "work/rows.h"

/* Queuers' names are unbounded, so their rows may not use the last quarter of the pool. */
#define KW_RESERVE_DIVISOR 4
#define KW_TAKE_TRIES 16

/* The head and tail of the `free_rows` ring. The loader gives rows, and hooks take them. */
__u64 rows_taken;
__u64 rows_given;

static __always_inline void label_fill(struct kw_label *label, const struct kw_row_key *key)
{
	label->key = *key;
	name_format(label->name, &label->key);
	if (key->kind != KW_KIND_IRQ && key->text)
		string_copy(label->queue, sizeof(label->queue), key->text);
	__sync_lock_test_and_set(&label->ready, 1);
}

/* Returns 0 unless more than `reserve` rows are free. The atomic read orders the ring's read. */
static __always_inline __u32 free_row_take(__u64 reserve)
{
	for (int tries = 0; pool_rows() && tries < KW_TAKE_TRIES; tries++) {
		__u64 taken = kw_once(rows_taken);
		const __u64 *next;
		__u32 row;

		if (taken + reserve >= __sync_fetch_and_add(&rows_given, 0))
			return 0;
		next = free_rows_at(taken % pool_rows());
		row = next ? *next : 0;
		if (__sync_val_compare_and_swap(&rows_taken, taken, taken + 1) == taken)
			return row;
	}
	return 0;
}

static __always_inline __u32 row_take(const struct kw_row_key *key)
{
	__u32 row = free_row_take(key->kind > KW_KIND_WORK ? pool_rows() / KW_RESERVE_DIVISOR : 0);
	struct kw_label *label = row ? labels_at(row) : NULL;

	if (!label)
		return 0;
	label_fill(label, key);
	return row;
}

__noinline __u32 row_search(const struct kw_row_key *key)
{
	__u32 hash, row = 0;
	__u64 *entry = NULL;

	if (!key)
		return 0;
	hash = row_hash(key);
	for (__u32 probe = 0; probe < KW_ROW_PROBES; probe++) {
		entry = row_index_at((hash + probe) & config.row_index_mask);
		row = entry ? *entry : 0;
		if (!row)
			break;
		if (row_matches(row, key))
			return row;
	}
	if (row || !entry)
		return 0;
	/*
	 * A key may get a second row, if this cmpxchg fails or if the loader has emptied an earlier
	 * entry. The reader merges the two rows, and frees the one that falls idle.
	 */
	row = row_take(key);
	__sync_val_compare_and_swap(entry, 0, row);
	return row;
}

/* The slow way to a work row: further probes, and the first sighting. */
#include "work/rows.h"

/* Queuers have names without end, so they may not use this last part of the pool. */
#define KW_SPARED_PART 4
#define KW_TAKE_TRIES 16

/* `free_rows` is a ring. The loader puts rows in at the second count, and hooks take them at the
 * first. */
__u64 rows_taken;
__u64 rows_given;

/*
 * The kernel names the function itself, while it is certain to be loaded. That spares the loader
 * from reading /proc/kallsyms, which is slow and may hide its addresses.
 */
static __always_inline void label_fill(struct kw_label *label, const struct kw_row_key *key)
{
	label->key = *key;
	if (key->kind == KW_KIND_IRQ) {
		string_copy(label->name, sizeof(label->name), key->text);
	} else {
		bpf_snprintf(label->name, sizeof(label->name), "%ps", &label->key.handler,
			     sizeof(key->handler));
		if (key->text)
			string_copy(label->queue, sizeof(label->queue), key->text);
	}
	__sync_lock_test_and_set(&label->ready, 1);
}

/* Returns 0 unless more than `spared` are free. The count is read with a barrier before the ring.
 */
static __always_inline __u32 free_row_take(__u32 pool_rows, __u64 spared)
{
	for (int tries = 0; pool_rows && tries < KW_TAKE_TRIES; tries++) {
		__u64 taken = kw_once(rows_taken);
		const __u64 *next;
		__u32 row;

		if (taken + spared >= __sync_fetch_and_add(&rows_given, 0))
			return 0;
		next = free_rows_at(taken % pool_rows);
		row = next ? *next : 0;
		if (__sync_val_compare_and_swap(&rows_taken, taken, taken + 1) == taken)
			return row;
	}
	return 0;
}

static __always_inline __u32 row_take(const struct kw_row_key *key)
{
	__u32 pool_rows = config.rows - config.cpus * KW_FIXED_ROWS;
	__u32 row =
		free_row_take(pool_rows, key->kind > KW_KIND_WORK ? pool_rows / KW_SPARED_PART : 0);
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
	 * The key may get a second row: if this race is lost, or if the loader has emptied an entry
	 * before the key's own. The reader merges the two, and frees the one that falls idle.
	 */
	row = row_take(key);
	__sync_val_compare_and_swap(entry, 0, row);
	return row;
}

/* The slow way to a work row: further probes, and the first sighting. */
#include "rows.h"

/* Queuers have names without end, so they may not use this last part of the pool. */
#define KW_SPARED_PART 4

char LICENSE[] SEC("license") = "Dual BSD/GPL";

const volatile struct kw_config config = {};

__u64 rows_taken;
__u32 generations_in_use[KW_FLIPPED_TABLES];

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

static __always_inline __u32 row_take(const struct kw_row_key *key)
{
	__u64 first = (__u64)config.cpus * KW_FIXED_ROWS;
	__u64 spared = key->kind > KW_KIND_WORK ? (config.rows - first) / KW_SPARED_PART : 0;
	struct kw_label *label;
	__u32 row;

	if (first + rows_taken + spared >= config.rows)
		return 0;
	row = first + __sync_fetch_and_add(&rows_taken, 1);
	label = labels_at(row);
	if (!label)
		return 0;
	label_fill(label, key);
	return row;
}

__noinline __u32 row_search(const struct kw_row_key *key)
{
	__u32 hash;

	if (!key)
		return 0;
	hash = row_hash(key);
	for (__u32 probe = 0; probe < KW_ROW_PROBES; probe++) {
		__u64 *entry = row_index_at((hash + probe) & config.row_index_mask);
		__u32 row = entry ? *entry : 0;

		if (row && row_matches(row, key))
			return row;
		if (row || !entry)
			continue;
		/* Losing this race costs one spare row, which the reader merges with its twin. */
		row = row_take(key);
		__sync_val_compare_and_swap(entry, 0, row);
		return row;
	}
	return 0;
}

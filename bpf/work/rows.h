/* Finds the row of an IRQ handler or a work function, and names it when it is first seen. */
#pragma once

#include "core/maps.h"

#define KW_ROW_PROBES 16

/* In rows.bpf.c. */
extern __u64 rows_taken;

static __always_inline __u32 pool_rows(void)
{
	return config.rows - config.cpus * KW_FIXED_ROWS;
}

/*
 * The kernel symbolizes a function at once, while its module is certain to be loaded. That spares
 * the loader from reading /proc/kallsyms, which is slow and may hide addresses.
 */
static __always_inline void name_format(char name[KW_NAME_LEN], const struct kw_row_key *key)
{
	if (key->kind == KW_KIND_IRQ)
		string_copy(name, KW_NAME_LEN, key->text);
	else
		bpf_snprintf(name, KW_NAME_LEN, "%ps", (__u64 *)&key->handler,
			     sizeof(key->handler));
}

static __always_inline __u32 row_hash(const struct kw_row_key *key)
{
	__u64 sum = key->handler + key->text * 3 + key->cpu + key->irq;

	if (config.queuers)
		sum += key->queuer[0] * 5 + key->queuer[1] * 7;
	return (sum ^ sum >> 32) * KW_GOLDEN >> 32;
}

static __always_inline bool row_matches(__u32 row, const struct kw_row_key *key)
{
	const struct kw_label *label = labels_at(row);

	if (!label || label->key.handler != key->handler || label->key.text != key->text ||
	    label->key.irq != key->irq || label->key.cpu != key->cpu)
		return false;
	return !config.queuers ||
	       (label->key.kind == key->kind && label->key.queuer[0] == key->queuer[0] &&
		label->key.queuer[1] == key->queuer[1]);
}

/* A global function, so that the verifier walks it once. Returns 0 when the pool is empty. */
__u32 row_search(const struct kw_row_key *key);

/* If a work item gets no row with its queuer in the key, tries again without the queuer. */
static __always_inline __u32 row_find(struct kw_cpu *cpu, struct kw_row_key *key,
				      enum kw_fixed_row overflow)
{
	const __u64 *entry = row_index_at(row_hash(key) & config.row_index_mask);
	__u32 row = entry ? *entry : 0;

	if (row && row_matches(row, key))
		return row;
	row = row_search(key);
	if (!row && config.queuers && key->kind > KW_KIND_WORK) {
		key->kind = KW_KIND_WORK;
		key->queuer[0] = key->queuer[1] = 0;
		row = row_search(key);
		if (row)
			ledger_lose(&cpu->ledger, KW_LOSS_QUEUER);
	}
	if (row)
		return row;
	ledger_lose(&cpu->ledger, KW_LOSS_WORK_TABLE);
	return row_fixed(key->cpu, overflow);
}

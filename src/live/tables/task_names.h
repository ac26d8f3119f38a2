/* The task name cache: which task each CPU owner stands for, even after its slot is freed. */
#pragma once

#include "live/loader/probes.h"

#include <obstack.h>

struct task_names {
	const struct probes *probes;
	struct task_names_entry *entries;
	struct task_names_entry *unused;
	struct task_names_path *paths;
	struct obstack memory; /* holds the entries */
	uint64_t scans;
	uint64_t changes; /* the kernel's count of new, renamed and dead slots, at the last scan */
};

void task_names_init(struct task_names *task_names, const struct probes *probes);

/* Caches the names in every slot. Call it with the flag before any slot is freed. */
void task_names_scan(struct task_names *task_names, bool even_if_unchanged);

/* The row's strings last until the next scan. An evicted task is [unknown]. */
struct row task_names_row(struct task_names *task_names, uint64_t owner);

/* The same for a CPU owner of any kind. The row's strings are copied to `pool`. */
struct row task_names_culprit(struct task_names *task_names, uint64_t owner, struct names *pool);

void task_names_release(struct task_names *task_names);

/*
 * Each task's time asleep, by kind and by waker. A task's rows here add up to the `wall.asleep_ns`
 * of its row among the tasks.
 *
 * A window has only the part of a sleep that lies in it. That part is a row of its own, marked
 * `open`, `continued` or both. Merging joins the parts, so that the whole sleep gets the kind and
 * the waker that only its end reveals.
 */
#pragma once

#include "data/tasks/tasks.h"

struct sleeps {
	struct rows rows;
	size_t nr_closed; /* the rows before this index are known not to be open */
	size_t compact_at;
};

/* Never NULL. */
static inline const struct rows *snapshot_sleeps(const struct snapshot *snapshot)
{
	static const struct rows none;

	return snapshot->sleeps ? &snapshot->sleeps->rows : &none;
}

/* The same, to add rows to. Add the task's own row to the same window. */
static inline struct rows *sleep_rows(struct snapshot *snapshot)
{
	snapshot->sleeps = snapshot->sleeps ?: mem_alloc(1, sizeof(struct sleeps));
	return &snapshot->sleeps->rows;
}

/* The stats of a single sleep. */
struct stats *sleep_stats(uint64_t start_ns, uint64_t length_ns);

/* How many of these rows, from the first on, belong to `task`. */
size_t sleeps_count_of(const struct row *task, const struct row *sleeps, size_t count);

/* For the section's own files. */
void sleeps_merge(struct snapshot *into, const struct snapshot *from);
void sleeps_coalesce(struct snapshot *snapshot);
void sleeps_compact(struct snapshot *snapshot, size_t max_rows, const struct filter *filter);

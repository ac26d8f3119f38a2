/* Each task's time on a CPU, and its waits for one. */
#pragma once

#include "data/cpus/cpus.h"
#include "model/query.h"
#include "model/rows.h"
#include "util/mem.h"

struct tasks {
	struct rows rows;
	size_t nr_closed; /* the rows before this index are known to have no open wait */

	/* For compact.c. */
	size_t nr_compacted; /* the rows from this index on were added since the last compaction */
	size_t compact_at;
	uint64_t evicted_ns; /* the weight of the largest task that has lost its ids */
};

/* Never NULL. */
static inline const struct rows *snapshot_tasks(const struct snapshot *snapshot)
{
	static const struct rows none;

	return snapshot->tasks ? &snapshot->tasks->rows : &none;
}

/* The same, to add rows to. */
static inline struct rows *task_rows(struct snapshot *snapshot)
{
	snapshot->tasks = snapshot->tasks ?: mem_alloc(1, sizeof(struct tasks));
	return &snapshot->tasks->rows;
}

/* Adds one row for all the tasks of a CPU. Call it after the CPU's work has been added. */
void tasks_add_cpu_sum(struct snapshot *snapshot, const struct cpu_time *time, const char *name);

/*
 * A stored task's row covers all CPUs. Returns whether the query needs tasks for each CPU, so that
 * only each CPU's own sum can answer it.
 */
bool tasks_need_cpu_sums(const struct snapshot *snapshot, const struct query *query);

/* For the section's own files. */
void tasks_coalesce(struct tasks *tasks);
void tasks_filter_early(struct tasks *tasks, row_predicate allows, const struct filter *filter);
void tasks_compact(struct snapshot *snapshot, size_t max_rows, const struct filter *filter);
void tasks_project(struct snapshot *snapshot, const struct query *query);
unsigned int tasks_missing(const struct snapshot *snapshot, const struct query *query);

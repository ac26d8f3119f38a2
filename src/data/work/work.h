/* The runtimes and latencies of IRQ handlers, softirqs and work items. */
#pragma once

#include "model/rows.h"
#include "util/mem.h"

struct work {
	struct rows rows;
};

/* Never NULL. */
static inline const struct rows *snapshot_work(const struct snapshot *snapshot)
{
	static const struct rows none;

	return snapshot->work ? &snapshot->work->rows : &none;
}

/* The same, to add rows to. */
static inline struct rows *work_rows(struct snapshot *snapshot)
{
	snapshot->work = snapshot->work ?: mem_alloc(1, sizeof(struct work));
	return &snapshot->work->rows;
}

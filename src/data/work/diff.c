#include "model/diff.h"

#include "data/work/work.h"
#include "model/section.h"

static const struct change_kind kind = { "work", 30, "Kernel work", .title = "CLASS      NAME",
					 .label = "running" };

static uint64_t time_of(const struct diff *diff, const struct row *row)
{
	if (row->class == CLASS_WORKQUEUE && diff_lacks_self(diff))
		return row->runtime ? row->runtime->total_ns : 0;
	return row->cpu_ns;
}

void work_diff(struct diff *diff)
{
	unsigned int classes = diff_runtime_classes(diff) & CLASSES_WORK;
	struct changes *table = classes ? diff_table(diff, &kind) : NULL;

	for (enum side side = 0; side < SIDES; side++) {
		for_each_row(row, snapshot_work(diff->sides[side])) {
			if ((classes & CLASS_BIT(row->class)) && time_of(diff, row))
				diff_add(table, side, change_of_row(row), time_of(diff, row));
		}
		diff_add_latencies(diff, side, snapshot_work(diff->sides[side]));
	}
}

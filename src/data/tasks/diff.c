#include "model/diff.h"

#include "data/tasks/tasks.h"
#include "model/section.h"

static const struct change_kind kind = { "tasks", 40, "Tasks", .title = "CLASS      NAME",
					 .label = "running" };

void tasks_diff(struct diff *diff)
{
	bool has_runtimes = diff_runtime_classes(diff) & CLASS_BIT(CLASS_TASK);
	struct changes *table = has_runtimes ? diff_table(diff, &kind) : NULL;

	for (enum side side = 0; side < SIDES; side++) {
		for_each_row(row, snapshot_tasks(diff->sides[side])) {
			if (has_runtimes && row->cpu_ns)
				diff_add(table, side, change_of_row(row), row->cpu_ns);
		}
		diff_add_latencies(diff, side, snapshot_tasks(diff->sides[side]));
	}
}

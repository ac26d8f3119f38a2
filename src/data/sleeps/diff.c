#include "model/diff.h"

#include "data/sleeps/sleeps.h"
#include "model/section.h"

static const struct change_kind kind = { "sleeps",	    65,	     "Asleep",
					 "KIND       TASK", "waker", .of_joint = "  woken by " };

/* Idle time falls by as much as other sleep rises, so it is one row and no part of the total. */
static struct change change_of_sleep(const struct row *row)
{
	if (row->sleep.idle)
		return (struct change){ class_name(CLASS_IDLE), ROW_ALL_TASKS, .is_idle = true };
	return (struct change){ sleep_kind_name(row->sleep.kind), row_label(row),
				.of = row->sleep.waker };
}

void sleeps_diff(struct diff *diff)
{
	struct changes *table;

	if (!diff->sides[SIDE_BEFORE]->measured.sleeps || !diff->sides[SIDE_AFTER]->measured.sleeps)
		return;
	table = diff_table(diff, &kind);
	for (enum side side = 0; side < SIDES; side++) {
		for_each_row(row, snapshot_sleeps(diff->sides[side]))
			diff_add(table, side, change_of_sleep(row), row_wait_ns(row));
	}
}

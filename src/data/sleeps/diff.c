#include "model/diff.h"

#include "data/sleeps/sleeps.h"
#include "model/section.h"

static const struct change_kind kind = { "sleeps",	    65,	     "Asleep",
					 "KIND       TASK", "waker", .of_joint = "  woken by ",
					 .label = "asleep" };

/* Tasks that have no part in a job sleep through it too, but seldom for these reasons. */
static bool is_for_io(const struct sleep *sleep)
{
	return sleep->kind == SLEEP_DISK || sleep->kind == SLEEP_FAULT ||
	       sleep->kind == SLEEP_MEMORY || sleep->kind == SLEEP_NETWORK;
}

/* Idle time falls by as much as other sleep rises, so it is one row and no part of the total. */
static struct change change_of_sleep(const struct row *row)
{
	if (row->sleep.idle)
		return (struct change){ class_name(CLASS_IDLE), ROW_ALL_TASKS, .is_idle = true };
	return (struct change){ sleep_kind_name(row->sleep.kind), row_label(row),
				.of = row->sleep.waker,
				.grows_with_window = !is_for_io(&row->sleep),
				.is_indirect =
					!is_for_io(&row->sleep) && row->sleep.kind != SLEEP_LOCK };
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

#include "model/diff.h"

#include "data/cpus/cpus.h"
#include "model/section.h"

static const struct change_kind kind = { "cpus", 20, "Busy CPU time", .title = "PART" };

void cpus_diff(struct diff *diff)
{
	for (enum cpu_part part = 0; part < CPU_PARTS; part++) {
		struct change keys = { .name = cpu_part_names[part], .is_idle = part == PART_IDLE };

		if (!measured_has_part(&diff->sides[SIDE_BEFORE]->measured, part) ||
		    !measured_has_part(&diff->sides[SIDE_AFTER]->measured, part))
			continue;
		for (enum side side = 0; side < SIDES; side++)
			diff_add(diff_table(diff, &kind), side, keys,
				 snapshot_part(diff->sides[side], part));
	}
}

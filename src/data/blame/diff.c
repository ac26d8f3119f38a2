#include "model/diff.h"

#include "data/blame/blame.h"
#include "model/section.h"

static const struct change_kind kind = { "blame",	  70,
					 "Blamed delay",  "CLASS      CULPRIT",
					 "victim",	  .of_joint = "  delayed ",
					 .label = "blame" };

static void add_pairs(struct changes *changes, enum side side, const struct blame *blame)
{
	array_for_each(victim, blame->victims, blame->nr_victims) {
		array_for_each(culprit, victim->culprits, victim->nr_culprits) {
			struct change keys = change_of_row(culprit);

			keys.of = row_label(&victim->row);
			diff_add(changes, side, keys, row_wait_ns(culprit));
		}
	}
}

void blame_diff(struct diff *diff)
{
	if (!diff->sides[SIDE_BEFORE]->blame || !diff->sides[SIDE_AFTER]->blame)
		return;
	for (enum side side = 0; side < SIDES; side++)
		add_pairs(diff_table(diff, &kind), side, diff->sides[side]->blame);
}

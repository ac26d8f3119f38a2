#include "model/diff.h"

#include "data/blame/blame.h"
#include "model/section.h"

static const struct change_kind kind = { "blame",	 70,
					 "Blamed delay", "CLASS      CULPRIT",
					 "victim",	 .of_joint = "  delayed " };

static void add_pairs(struct changes *changes, enum side side, const struct blame *blame)
{
	for (size_t i = 0; i < blame->nr_victims; i++) {
		const struct victim *victim = &blame->victims[i];

		for (size_t c = 0; c < victim->nr_culprits; c++) {
			struct change keys = change_of_row(&victim->culprits[c]);

			keys.of = row_label(&victim->row);
			diff_add(changes, side, keys, row_wait_ns(&victim->culprits[c]));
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

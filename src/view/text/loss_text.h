/* What the user is told about each loss, and about each input that a source could not see. */
#pragma once

#include "model/snapshot.h"

/* The sentence is a count, the noun and the effect. docs/losses.md has the same list. */
struct loss_text {
	const char *noun;   /* in the singular */
	const char *effect; /* the cause, what it does to the result, and any remedy */
};

extern const struct loss_text loss_texts[LOSSES];

/* NULL unless the input is missing, and the snapshot has data that this affects. */
const char *missing_input_text(const struct snapshot *snapshot, enum missing_input input);

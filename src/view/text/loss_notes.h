/* The sentences that say what a report has lost, and what its source could not see. */
#pragma once

#include "model/snapshot.h"
#include "view/text/loss_text.h"

#include <stdio.h>

/* Describes one loss, or returns NULL if it did not occur. The caller frees the text. */
char *notes_loss_text(const struct snapshot *snapshot, enum loss loss);

/* Ends a headline with "Nothing lost.", or with a few words on any minor losses. */
void notes_end_headline(FILE *out, const struct snapshot *snapshot);

/* Follows the headline with a line for each other loss, and for each missing input. */
void notes_print_major_losses(FILE *out, const char *margin, const struct snapshot *snapshot);

/* For formats with no headline: the same lines, and one for each minor loss too. */
void notes_print_losses(FILE *out, const struct snapshot *snapshot);

bool notes_any_loss(const struct snapshot *snapshot);

/* The sentences that say what a report has lost, and what its source could not see. */
#pragma once

#include "model/snapshot.h"
#include "view/text/loss_text.h"

#include <stdio.h>

/* A sentence or two, to be freed; NULL if nothing was lost that way. */
char *notes_loss_text(const struct snapshot *snapshot, enum loss loss);

/* Ends a headline, with a few words if nothing was lost and for the losses that are minor. */
void notes_end_headline(FILE *out, const struct snapshot *snapshot);

/* To follow that: a line for each other cause, and for each thing that the source lacks. */
void notes_print_major_losses(FILE *out, const char *margin, const struct snapshot *snapshot);

/* The same where there is no headline, and so for the minor causes too. */
void notes_print_losses(FILE *out, const struct snapshot *snapshot);

bool notes_any_loss(const struct snapshot *snapshot);

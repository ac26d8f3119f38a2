/* The text that introduces a diff. */
#pragma once

#include "model/diff.h"

#include <stdio.h>

/* Each side's window and losses, the scale, and the sampled events that are not compared. */
void diff_notes_print(FILE *out, const struct diff *diff);

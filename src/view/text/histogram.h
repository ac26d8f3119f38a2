/* Draws a distribution of durations as text, a line for each power of two. */
#pragma once

#include "model/stats.h"

#include <stdio.h>

/* Draws nothing for NULL, or for a histogram that is not whole. */
void histogram_print(FILE *out, const struct stats *stats);

/* Draws a distribution of durations as text, a line for each power of two. */
#pragma once

#include "model/stats.h"

#include <stdio.h>

/* Draws nothing for NULL, or if the histogram lacks some of the durations. */
void histogram_print(FILE *out, const struct stats *stats);

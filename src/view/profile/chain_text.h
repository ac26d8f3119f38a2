/* Prints the call tree under a row of a hist report, in perf's four layouts. */
#pragma once

#include "util/units.h"
#include "view/profile/hist_style.h"

#include <stdio.h>

/* `total` is the event's total period. If the first frame is `implied`, it is not printed. */
void chain_print(FILE *out, const struct hist_style *style, const struct call_node *root,
		 uint64_t total, const char *implied);

/* The period below which a node's subtree is never printed, and so need not be built. */
uint64_t chain_min_period(const struct chain_style *style, uint64_t total);

/* The count's samples, its period, or its period as a percentage of `of`. */
struct short_text chain_value_text(enum chain_value value, struct count count, uint64_t of);

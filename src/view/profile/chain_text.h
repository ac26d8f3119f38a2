/* Prints the call tree under a row of a hist report, in perf's four layouts. */
#pragma once

#include "view/profile/hist_style.h"

#include <stdio.h>

/* `total` is the event's period. A tree that starts with the name `implied` leaves that out. */
void chain_print(FILE *out, const struct hist_style *style, const struct call_node *root,
		 uint64_t total, const char *implied);

/* Nothing below a node with a smaller period is printed. */
uint64_t chain_min_period(const struct chain_style *style, uint64_t total);

/* What the text formats for single events share. */
#pragma once

#include "view/view.h"

/* "a <- b <- c", leaf first. Not escaped, and to be freed; empty if there is no chain. */
char *single_chain_text(const struct single *single);

/* "hog:12 3.90 ms + NET_RX 1.40 ms", with all but the `most` largest as "others". The same. */
char *single_blame_text(const struct single *single, size_t most);

/* Ends a line with those two. */
void single_print_causes(FILE *out, const struct single *single);

/* A line that says how many were lost at this place. */
void single_print_gap(FILE *out, const char *prefix, const struct single *single);

/* The window, how many events were printed, and the losses. */
void singles_print_summary(const struct view *view, FILE *out, const struct snapshot *snapshot);

/* What the text formats for trace events share. */
#pragma once

#include "view/view.h"

/* "a <- b <- c", leaf first. Not escaped, and to be freed; empty if there is no chain. */
char *event_chain_text(const struct trace_event *event);

/* "hog:12 3.90 ms + NET_RX 1.40 ms", with all but the `most` largest as "others". The same. */
char *event_blame_text(const struct trace_event *event, size_t max);

/* Ends a line with those two. */
void event_print_causes(FILE *out, const struct trace_event *event);

/* A line that says how many were lost at this place. */
void event_print_gap(FILE *out, const char *prefix, const struct trace_event *event);

/* The window, how many events were printed, and the losses. */
void events_print_summary(const struct view *view, const struct page *page);

/* What the text formats for trace events share. */
#pragma once

#include "view/view.h"

/* "a <- b <- c", leaf first. Not escaped; the caller frees it. */
char *event_chain_text(const struct trace_event *event);

/*
 * "hog:12 3.90 ms + NET_RX 1.40 ms". Culprits after the first `max` are summed as "others". Not
 * escaped; the caller frees it.
 */
char *event_blame_text(const struct trace_event *event, size_t max);

/* Ends an event's line with its blame or its waker, and its call chain. */
void event_print_causes(FILE *out, const struct trace_event *event);

/* Prints the line for a gap, where trace events were lost. */
void event_print_gap(FILE *out, const char *prefix, const struct trace_event *event);

/* Prints the window, the number of events and the losses; on stderr, unless it is for people. */
void events_print_summary(const struct view *view, const struct page *page);

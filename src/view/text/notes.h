/* The sentences around a report: its window, the rows left out, and why it is empty. */
#pragma once

#include "util/log.h"
#include "view/text/loss_notes.h"
#include "view/view.h"

/* Like fprintf(), but escapes the result, except for a newline at the end of the format. */
printf_like(2) void print_escaped(FILE *out, const char *format, ...);

/* "2.00 s on 2 CPUs", to begin a headline. */
void notes_print_length(FILE *out, const struct snapshot *snapshot);

/* Continues the headline of a report of waits. */
void notes_print_waits(FILE *out, const struct page *page);

/* Ends the headline, and adds lines for the window's times, its losses and its filter. */
void notes_print_header(FILE *out, const char *margin, const struct snapshot *snapshot);

/* Prints a line if any wait was still open when the window ended. */
void notes_print_open_waits(FILE *out, const struct page *page);

/* A monotonic timestamp as a time of day, with the date if that is needed. */
struct short_text notes_timestamp_text(const struct snapshot *snapshot, uint64_t monotonic_ns);

/* Each prints a line if any rows were left out. */
void notes_print_cut(FILE *out, const char *prefix, const struct page *page);
void notes_print_victims_cut(FILE *out, const char *prefix, const struct blame *blame,
			     size_t shown);

/* Explains a blame or timehist report in which nothing reached --min; else NULL. To be freed. */
char *notes_why_below_min(const struct view *view, const struct snapshot *snapshot);

/* Prints a line that describes the filter, unless it only selects classes. */
void notes_print_filter(FILE *out, const char *margin, const struct snapshot *snapshot);

/* Call it before filtering. Returns NULL if any row will pass; else escaped text, to be freed. */
char *notes_why_empty(const struct view *view, const struct snapshot *snapshot);

/* Wraps at 80 columns, and indents to the prefix. A '#' that starts the prefix is repeated. */
void notes_print_wrapped(FILE *out, const char *prefix, const char *text);
void notes_print_wrapped_at(FILE *out, const char *prefix, const char *text, int width);

/* Says that the filter left out busy children, or returns NULL. To be freed. */
char *notes_left_out(const struct snapshot *snapshot);

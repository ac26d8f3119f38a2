/* The sentences that go with a report: its window, what was cut, and why nothing is there. */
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

/* A line, if a wait had not ended when the window did. */
void notes_print_open_waits(FILE *out, const struct page *page);

/* The time of day at a moment of the window, with its date where it needs one. */
struct short_text notes_moment_text(const struct snapshot *snapshot, uint64_t monotonic_ns);

/* A line, if rows were left out. */
void notes_print_cut(FILE *out, const char *prefix, const struct page *page);
void notes_print_victims_cut(FILE *out, const char *prefix, const struct blame *blame,
			     size_t shown);

/* Explains a blame or timehist report in which nothing reached --min; else NULL. To be freed. */
char *notes_why_below_min(const struct view *view, const struct snapshot *snapshot);

/* A line, if a filter has narrowed more than the classes. */
void notes_print_filter(FILE *out, const char *prefix, const struct snapshot *snapshot);

/* For a snapshot that is not filtered yet. Escaped, and to be freed; NULL if a row will pass. */
char *notes_why_empty(const struct view *view, const struct snapshot *snapshot);

/* Lines after the first are indented as far as the prefix goes, and stay comments if it is one. */
void notes_print_wrapped(FILE *out, const char *prefix, const char *text);

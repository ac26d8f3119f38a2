/* The sentences that go with a report: its window, what was cut, and why nothing is there. */
#pragma once

#include "util/units.h"
#include "view/loss_notes.h"
#include "view/view.h"

/* "2.00 s on 2 CPUs from 12:00:00.000Z", to begin a headline. */
void notes_print_window(FILE *out, const struct view *view, const struct snapshot *snapshot);

/* Goes on from there, for a report of waits. */
void notes_print_waits(FILE *out, const struct row_sum *sum);

/* The time of day at a moment of the window, with its date where it needs one. */
struct short_text notes_moment_text(const struct snapshot *snapshot, uint64_t monotonic_ns);

/* A line, if rows were left out. */
void notes_print_cut(FILE *out, const char *prefix, const struct page *page);
void notes_print_victims_cut(FILE *out, const char *prefix, const struct blame *blame,
			     size_t shown);

/* For a snapshot in which tasks waited and none is a victim. To be freed. */
char *notes_why_no_blame(const struct snapshot *snapshot);

/* For a snapshot in which things ran and none reached --min. To be freed. */
char *notes_why_no_singles(const struct snapshot *snapshot);

/* A line, if a filter has narrowed more than the classes. */
void notes_print_filter(FILE *out, const char *prefix, const struct snapshot *snapshot);

/* What a diff compares, what each side lost, and how they are scaled. */
void notes_print_sides(FILE *out, const struct diff *diff);

/* For a snapshot that is not filtered yet. Escaped, and to be freed; NULL if a row will pass. */
char *notes_why_empty(const struct view *view, const struct snapshot *snapshot);

/* Lines after the first are indented as far as the prefix goes, and stay comments if it is one. */
void notes_print_wrapped(FILE *out, const char *prefix, const char *text);

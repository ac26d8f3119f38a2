/* The rows of a profile's report, and their keys as text, for both the table and the CSV. */
#pragma once

#include "view/view.h"

/* A table of some of a profile's events. */
struct hist_table {
	struct hist hist;
	struct count totals[MAX_PERF_EVENTS];
	size_t shown;
};

/* If so, the table is flat: it has no children and no call graphs. */
bool hist_shows_hot_paths(const struct view *view);

/* `default_rows` applies without -E. The caller must release the result's `hist`. */
struct hist_table hist_table_build(const struct view *view, const struct profile *profile,
				   size_t first_event, size_t nr_events, size_t default_rows);

/* The self time of the rows that are not shown. */
double hist_table_cut_percent(const struct hist_table *table, size_t event);

/* Prints a line if any rows were left out. */
void hist_table_print_cut(FILE *out, const char *prefix, const struct hist_table *table);

/* Not escaped, and to be freed. */
char *hist_key_text(const struct hist_entry *entry, enum dimension key);

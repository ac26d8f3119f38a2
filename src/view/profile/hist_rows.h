/* What the text and the CSV of a hist report share: which rows it shows, and their keys as text. */
#pragma once

#include "view/view.h"

/* A table of some of a profile's events. */
struct hist_table {
	struct hist hist;
	struct count totals[MAX_PERF_EVENTS];
	size_t shown;
};

/* `default_rows` applies unless the view asks for a number. Release the hist. */
struct hist_table hist_table_build(const struct view *view, const struct profile *profile,
				   size_t first_event, size_t nr_events, size_t default_rows);

/* A line, if rows were left out. */
void hist_table_print_cut(FILE *out, const char *prefix, const struct hist_table *table);

/* Not escaped, and to be freed. */
char *hist_key_text(const struct hist_entry *entry, enum dimension key);

/* The columns of a profile's table as text: their widths, the titles and the rows. */
#pragma once

#include "view/profile/hist_rows.h"

enum amount {
	AMOUNT_CHILDREN,
	AMOUNT_SELF,
	AMOUNT_SAMPLES,
	AMOUNT_PERIOD,
	AMOUNTS,
};

struct hist_layout {
	const struct view *view;
	struct hist_table *table;
	int widths[AMOUNTS];	    /* of each event's cell; 0 if the amount is not shown */
	int key_widths[DIMENSIONS]; /* by position; 0 if the key is not shown */
	bool has_shortened;	    /* some key does not fit its column whole */
	bool line_begun;
};

struct hist_layout hist_layout_of(const struct view *view, struct hist_table *table);
void hist_layout_print_titles(struct hist_layout *layout);
void hist_layout_print_row(struct hist_layout *layout, const struct hist_entry *entry);

/* With --hierarchy: a row that has only the key at this position. */
void hist_layout_print_level(struct hist_layout *layout, const struct hist_entry *entry,
			     size_t level);

/* If the view has call graphs, prints that of a row. Call it for each shown row, in order. */
void hist_layout_print_chains(const struct hist_layout *layout, size_t row);

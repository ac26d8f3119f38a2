/* CSV as in RFC 4180: one header, then a line for each row of each window. */
#pragma once

#include "view/view.h"

struct columns csv_columns(const struct view *view);

/* These two end their line. */
void csv_print_header(FILE *out, const char *start, const struct columns *columns);
void csv_print_row(const struct view *view, const struct page *page, size_t row,
		   const struct columns *columns);

/* One cell. */
void csv_print_text(FILE *out, const char *text);

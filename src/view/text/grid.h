/* Lays rows out in aligned columns, for people. */
#pragma once

#include "view/view.h"

#define STYLE_BOLD "\033[1m"
#define STYLE_RESET "\033[0m"

/* The columns that the options and the rows call for. */
struct columns grid_columns(const struct view *view, const struct page *page);

/* A line of titles, and the rows that are shown, each with its histogram if that is wanted. */
void grid_print(const struct view *view, const struct page *page, const struct columns *columns);

/* Escaped, and to be freed. */
char *grid_cell_text(const struct column *column, const struct row *row, enum report report,
		     const struct page *page);

/* The code if the view has colour, or else "". */
const char *grid_style(const struct view *view, const char *code);

/* What people call a row: escaped, with a cgroup in short, and to be freed. */
char *grid_label(const struct row *row, const char *otherwise);

/* The same, followed by ":TID" or ":PID" if the row has one. */
char *grid_label_with_id(const struct row *row, const char *otherwise);

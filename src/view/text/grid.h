/* Lays rows out in aligned columns, for people. */
#pragma once

#include "view/view.h"

#define STYLE_BOLD "\033[1m"
#define STYLE_RESET "\033[0m"

/* Chooses the columns, from the options and from what the rows hold. */
struct columns grid_columns(const struct view *view, const struct page *page);

/* Prints the titles and the rows, each with its histogram if --hist was given. */
void grid_print(const struct view *view, const struct page *page, const struct columns *columns);

/* Escaped, and to be freed. */
char *grid_cell_text(const struct column *column, const struct row *row, enum report report,
		     const struct page *page);

/* Returns the ANSI code if the view has colour, and otherwise "". */
const char *grid_style(const struct view *view, const char *code);

/* A row's name, with any cgroup path shortened. Escaped, and to be freed. */
char *grid_label(const struct row *row, const char *otherwise);

/* The same, followed by ":TID" or ":PID" if the row has one. */
char *grid_label_with_id(const struct row *row, const char *otherwise);

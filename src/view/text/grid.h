/* Lays rows out in aligned columns, for people. */
#pragma once

#include "view/view.h"

#define STYLE_BOLD "\033[1m"
#define STYLE_DIM "\033[2m"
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

/* The width to fit: the terminal's, or one that suits a file or a pager. */
int grid_width(const struct view *view);

/* A row's name, with any cgroup path shortened. Escaped, and to be freed. */
char *grid_label(const struct row *row, const char *otherwise);

/* " in CONTAINER" for a task with a name of its own, or else empty. Escaped, and to be freed. */
char *grid_place(const struct row *row);

/* A task's name with its ":TID" or ":PID", the rest of its long name and its container, as far as
 * it has them. */
char *grid_label_with_id(const struct row *row, const char *otherwise);

/* CSV as in RFC 4180: one header, then a line for each row of each window. */
#pragma once

#include "view/view.h"

struct columns csv_columns(const struct view *view);

/* Each of these two prints a newline at the end. */
void csv_print_header(FILE *out, const char *start, const struct columns *columns);
void csv_print_row(const struct view *view, const struct page *page, const struct row *row,
		   const struct columns *columns);

/* These two print one cell and then `end`, a comma or a newline. An absent value is left empty. */
void csv_print_text(FILE *out, const char *text, char end);
void csv_print_number(FILE *out, bool present, uint64_t number, char end);

/* The cells start_ns and end_ns, each with its comma. */
void csv_print_window(FILE *out, const struct snapshot *snapshot);

/* The same, followed by a task's name, pid, tid, cgroup and host. */
void csv_print_task(FILE *out, const struct snapshot *snapshot, const struct row *task);

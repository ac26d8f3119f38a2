/* Which keys a row keeps when rows are grouped. */
#pragma once

#include "model/row.h"

/* The dimensions of `by` that apply to this class, or the class's default if `by` names others. */
unsigned int group_keys_for(enum row_class class, unsigned int by);

/* Clears the keys of a task's row that grouping removes, but for its CPU and its host. */
void group_task(struct row *row, unsigned int by);

/* Sets or clears a row's host. `only_host` is that of a snapshot of one host. */
void group_host(struct row *row, unsigned int by, const char *only_host);

/* For a row that was stored in these groups: restores the members that its JSON only implies. */
void group_restore_task(struct row *row, unsigned int by);

/* Whether these dimensions sum all of a CPU's tasks into one row. */
bool group_sums_tasks_by_cpu(unsigned int by);

/*
 * For tables that people read, where many short tasks of one name are one culprit. Leaves one row
 * for each name and cgroup, with their number in `members`, and returns how many rows there are.
 */
size_t rows_sum_by_name(struct row *rows, size_t count);

/* Sums the rows of a snapshot over every key that was not asked for. */
#pragma once

#include "model/snapshot.h"

/*
 * A row to which none of the keys that name something applies keeps its usual name: with
 * BY(PROCESS) alone, softirqs stay apart. Tasks and work never share a row.
 */
void snapshot_group(struct snapshot *snapshot, unsigned int by);

/*
 * For people: many short tasks of one name are one culprit. Leaves one row for each such name and
 * cgroup, with their number in `members`, and returns how many rows there are.
 */
size_t rows_sum_by_name(struct row *rows, size_t count);
void blame_sum_culprits(struct blame *blame);

/* For a row that was stored in such groups: gives back what its keys in the file only imply. */
void group_restore_task(struct row *row, unsigned int by);

/* Whether these keys sum all of a CPU's tasks into one row. */
bool group_sums_tasks_by_cpu(unsigned int by);

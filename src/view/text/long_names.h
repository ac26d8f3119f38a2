/* Tells tasks of one name apart, by the words of their command lines in which they differ. */
#pragma once

#include "model/rows.h"

/* Sets the `long_name` of such rows, which must have a name and a command line. Sorts the list. */
void long_names_set_rows(struct row **rows, size_t count, struct names *names);

/* The words of a command line that name source files or scripts, which are no secrets. To be freed.
 */
char *long_names_source_files(const char *cmdline);

/* Like the first, among the tasks, the victims and the culprits. */
void long_names_set(struct snapshot *snapshot);

/* Finds the findings for the two subjects that are more than a set of threads. */
#pragma once

#include "why/threads.h"

/* `shares` are those of elapsed_divide(). */
void command_explain(const struct analysis *analysis, struct activities *shares, struct why *why);

/* Also sets `by_kind`, to the largest time that any one program or CPU has of each kind. */
void machine_explain(const struct analysis *analysis, struct why *why);

/* The finding that interrupts took `ns` of a CPU, and this handler most of that. */
struct finding machine_describe_storm(const struct analysis *analysis, const struct row *handler,
				      int cpu, uint64_t ns);

/*
 * How much memory the process may use. Each thing that can grow keeps itself within a share of
 * that: the window that is being filled, the queue of windows, the one that is being written, a sum
 * of windows, and the symbol tables. Any thread may call these.
 */
#pragma once

#include <stddef.h>

/* --max-memory, or its default. */
void budget_set_cap(size_t bytes);

/* What the process has, and what its cgroups and the machine have left. It changes during a run. */
void budget_set_available(size_t bytes);
size_t budget_available(void);

/* In bytes. */
size_t budget_share(void);

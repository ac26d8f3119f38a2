/*
 * The process's memory budget. Each thing that can grow stays within a share of it: the window
 * being filled, the queue of windows, the window being written, a sum of windows, and the symbol
 * tables. Any thread may call these functions.
 */
#pragma once

#include <stddef.h>

/* --max-memory, or its default. */
void budget_set_cap(size_t bytes);

/* The process's own memory, plus what is free in its cgroups and the machine. It can change. */
void budget_set_available(size_t bytes);
size_t budget_available(void);

/* One share of the lower of the cap and the available memory, in bytes. */
size_t budget_share(void);

/* Keeps kwork from exhausting its cgroup or its machine, where the OOM killer may hit others. */
#pragma once

#include <stdint.h>

/*
 * Logs the cause and returns a negative errno unless the kernel tables and this process both fit.
 * `spare` is the memory left after both.
 */
int memory_check(uint64_t table_bytes, uint64_t *spare);

/* Updates budget.h's available memory. Limits can be lowered, and other processes grow too. */
void memory_update_budget(void);

/* Keeps kwork from taking the last memory of its cgroup or its machine, and with it a victim. */
#pragma once

#include <stdint.h>

/*
 * Logs the cause and returns a negative errno unless the kernel's tables and this process both
 * fit. `spare` is what is left after that.
 */
int memory_check(uint64_t table_bytes, uint64_t *spare);

/* Tells budget.h what is left now. Limits can be lowered, and others take memory too. */
void memory_update_budget(void);

/* Survives a file that is cut short while libdw has it mapped, which raises SIGBUS. */
#pragma once

#include <stdbool.h>

/* Call once. Any other SIGBUS aborts. */
void shrink_guard_init(void);

/* In between, what this thread reads past the end of a file is zeros. The second says if it did. */
void shrink_guard_begin(void);
bool shrink_guard_end(void);

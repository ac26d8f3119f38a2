/*
 * Survives the SIGBUS from a file that is truncated while libdw has it mapped. libdwfl maps every
 * file that it is given a descriptor for, debug files included. Where ELF_C_READ is possible, it
 * takes up to 2.3 times as long as mapping (tests/bench/libraries).
 */
#pragma once

#include <stdbool.h>

/* Call once. Any other SIGBUS aborts. */
void shrink_guard_init(void);

/* Between these, this thread reads zeros past a file's end. The second says if it did. */
void shrink_guard_begin(void);
bool shrink_guard_end(void);

/* The perf-PID.map files in which JIT compilers name their code. */
#pragma once

#include "symbols/resolve.h"

/* Reads what the map has gained, and answers queries, whose offsets are addresses. */
/* Returns false if the map is too large to read. */
bool jit_resolve(struct object *object, struct symbol_query *const *queries, size_t count);

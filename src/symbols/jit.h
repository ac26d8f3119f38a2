/* The perf-PID.map files in which JIT compilers name their code. */
#pragma once

#include "symbols/resolve.h"

/* Each query's offset is an address. Returns false if the map is too large to read. */
bool jit_resolve(const struct query_batch *batch);

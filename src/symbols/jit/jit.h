/* The names of one process's JIT code, from the files that its runtime writes. */
#pragma once

#include "symbols/query.h"

struct jit;

/* For a running process. `start_ns` is its start time. */
struct jit *jit_new_live(int pid, uint64_t start_ns);

/*
 * For a process of a perf.data, whose files are under `root`. `uses_times` says that the samples
 * are on the monotonic clock.
 */
struct jit *jit_new_recorded(const char *root, const char *map_path, bool uses_times);
void jit_free(struct jit *jit);

/* Makes it read this jitdump in place of the perf map. Returns false if it has one already. */
bool jit_set_dump(struct jit *jit, const char *path);

/* Whether a refresh is worth its cost. Most runtimes write no file, so that is seldom looked for.
 */
bool jit_is_due(const struct jit *jit, uint64_t now_ns);

/* Reads what is new in the files. It may block, and only one thread at a time may call it. */
void jit_refresh(struct jit *jit);

/* What a frame at this address and time has for its offset. Any thread may call it. */
uint64_t jit_site(struct jit *jit, uint64_t address, uint64_t time_ns);

/* Refreshes first. Returns false if the names take too much memory. A missing file is no fault. */
bool jit_resolve(struct jit *jit, const struct query_batch *batch);

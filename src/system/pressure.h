/* The kernel's pressure stall information (PSI), for the machine or for a cgroup. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* "cpu", "io" and "memory". Ends in NULL. */
extern const char *const pressure_resources[];

/* `cgroup` is a path from the root, or NULL for the machine. The caller frees the result. */
char *pressure_path(const char *cgroup, const char *resource);

/* Reads the total time in which some task was stalled. Returns false if the file has none. */
bool pressure_read(const char *path, uint64_t *stalled_ns);

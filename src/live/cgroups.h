/* Turns cgroup v2 ids into paths, and the paths that users type into the same form. */
#pragma once

#include <stdint.h>

/* For a path from the top of the cgroup2 mount, like "/". 0 if there is none. */
uint64_t cgroup_id(const char *path);

/*
 * Takes a path with or without the mount point, and returns it from the root, to be freed. Logs
 * the cause and returns NULL if there is no such cgroup.
 */
char *cgroup_resolve(const char *path);

/* From the names that the BPF programs noted in a map. To be freed; NULL if one is missing. */
char *cgroup_path(int map_fd, uint64_t root_id, uint64_t id);

/* Where a path from the root is mounted, in cgroup v2 or for a `controller` of v1. To be freed; or
 * NULL. */
char *cgroup_directory(const char *controller, const char *path);

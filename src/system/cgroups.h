/* The cgroups that are mounted here, and which of them a user means. */
#pragma once

#include "model/filter.h"

/* Room for the cgroups that are targets at one time, without their descendants. */
#define MAX_TARGET_CGROUPS 4096

typedef void cgroup_visitor(const char *path, uint64_t id, void *context);

/* Without it, every task is in the root. */
bool cgroups_have_v2(void);

/* For a path from the top of the cgroup2 mount, like "/". 0 if there is none. */
uint64_t cgroup_id(const char *path);

/*
 * Sets the filter's cgroup from a path, with or without the mount point, or from a short name. Logs
 * the cause and returns a negative errno unless at least one cgroup matches.
 */
int cgroup_resolve(const char *text, struct filter *filter);

/* Visits each cgroup that the filter names now, some perhaps twice, and returns how many visits. */
size_t cgroups_find(const struct filter *filter, cgroup_visitor *visit, void *context);

/* Where a path from the root is mounted, in cgroup v2 or for a `controller` of v1. To be freed; or
 * NULL. */
char *cgroup_directory(const char *controller, const char *path);

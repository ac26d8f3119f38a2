/* The cgroups that are mounted here, and which of them a user means. */
#pragma once

#include "model/filter.h"

/* The maximum number of target cgroups at one time, not counting their descendants. */
#define MAX_TARGET_CGROUPS 4096

typedef void cgroup_visitor(const char *path, uint64_t id, void *context);

/* Without cgroup v2, every task counts as being in the root cgroup. */
bool cgroups_have_v2(void);

/* The path is relative to the cgroup2 mount, like "/". Returns 0 if there is no such cgroup. */
uint64_t cgroup_id(const char *path);

/*
 * Sets the filter's cgroup from a path, with or without the mount point, or from a short name. Logs
 * the cause and returns a negative errno unless at least one cgroup matches.
 */
int cgroup_resolve(const char *text, struct filter *filter);

/* Visits every cgroup below the root. */
void cgroups_walk(cgroup_visitor *visit, void *context);

/* Visits each cgroup that matches now, some twice, and counts the visits. `visit` may be NULL. */
size_t cgroups_find(const struct filter *filter, cgroup_visitor *visit, void *context);

/* `controller` selects a v1 hierarchy, and NULL means v2. Both return a path to free, or NULL. */
char *cgroup_of_self(const char *controller);
char *cgroup_directory(const char *controller, const char *path);

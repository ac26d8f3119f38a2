/* What people call a cgroup: its systemd unit, or its container's short id. */
#pragma once

#include <stdbool.h>

/* A unit's name is unique under its manager, so the slices in front of it add nothing. */
const char *cgroup_skip_slices(const char *path);

/* To be freed. The slices that lead to a unit are left out, and an id has its first 12 digits. */
char *cgroup_short_name(const char *path);

/* Whether `name` is the short name of that very cgroup, or the start of its container's id. */
bool cgroup_answers_to(const char *path, const char *name);

/* What a user typed as a path from the root, without the usual mount points. To be freed. */
char *cgroup_from_root(const char *path);

/* What people call a cgroup: its systemd unit, or its container's short id. */
#pragma once

#include <stdbool.h>

/* To be freed. The slices that lead to a unit are left out, and an id has its first 12 digits. */
char *cgroup_short_name(const char *path);

/* Whether `name` is the short name of that very cgroup, or the start of its container's id. */
bool cgroup_answers_to(const char *path, const char *name);

/* What people call a cgroup: its systemd unit, or its container's short id. */
#pragma once

#include <stdbool.h>

#define ID_DIGITS 64
#define SHORT_ID_DIGITS 12

/* A unit's name is unique under its manager, so the slices in front of it add nothing. */
const char *cgroup_skip_slices(const char *path);

/* Drops the slices before a unit, and cuts container ids to 12 digits. To be freed. */
char *cgroup_short_name(const char *path);

/* Whether `name` is the cgroup's own short name, or a prefix of its container's id. */
bool cgroup_matches_name(const char *path, const char *name);

/* The id of the innermost container that holds the cgroup, to be freed; or NULL. */
char *cgroup_container_id(const char *path);

/* The innermost systemd service or scope that holds it, as a short name to be freed; or NULL. */
char *cgroup_unit(const char *path);

/* Normalizes a path that a user typed, and strips the standard mount points. To be freed. */
char *cgroup_from_root(const char *path);

/*
 * Tells the kernel which cgroups --cgroup means: the ids of those that exist, and the paths of
 * those that it should add by itself as they are made.
 */
#pragma once

#include "live/loader/probes.h"

/* Call it before the hooks are attached, and again after, for one that was made in between. */
void cgroup_targets_list(const struct probes *probes, const struct filter *filter);

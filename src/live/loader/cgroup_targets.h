/*
 * Tells the BPF programs which cgroups --cgroup selects: the ids of those that exist, and the paths
 * by which to recognise those that are created later.
 */
#pragma once

#include "live/loader/probes.h"

/* Call this before attaching the hooks, and again after, for a cgroup created in between. */
void cgroup_targets_list(const struct probes *probes, const struct filter *filter);

void cgroup_targets_add(const struct probes *probes, uint64_t id);

/* For a new cgroup that started out as a target. The first returns whether it still exists. */
bool cgroup_targets_confirm(const struct probes *probes, uint64_t id);
void cgroup_targets_remove(const struct probes *probes, uint64_t id);

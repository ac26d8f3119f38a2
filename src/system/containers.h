/* The names of containers and pods, from the files of their runtimes. No daemon is asked. */
#pragma once

#include "model/task.h"

/* Whether a runtime has run since the boot. */
bool containers_are_possible(void);

/* Judges by the path alone, and reads nothing. */
bool cgroup_may_be_container(const char *path);

/*
 * Sets the names that belong to the cgroup's path, as copies in `names`. It may block. Returns
 * false if the path has the id of a container or a pod that no file names yet.
 */
bool container_find_names(struct cgroup *cgroup, struct names *names);

/*
 * Names the containers among the cgroups. A runtime's files vanish with the container, so a job
 * reads them as soon as the kernel side has seen its cgroup. The thread that takes a window from
 * the queue then puts the names on its tasks.
 */
#pragma once

#include "live/loader/probes.h"

/* Also makes targets of the containers that the filter picks. NULL if cgroups are not measured. */
struct container_names *container_names_open(const struct probes *probes,
					     const struct query *query);

/* The functions below do nothing for NULL. */

/* For the collector thread; it never waits. Returns whether a container has turned out to be a
 * target.
 */
bool container_names_poll(struct container_names *containers);

/* It may wait for a file. */
void container_names_apply(struct container_names *containers, struct snapshot *snapshot);

void container_names_close(struct container_names *containers);

/* What the kernel's tables do not say of a task: its user's name, its process and its container. */
#pragma once

#include "live/identity/container_names.h"
#include "live/identity/processes.h"
#include "system/users.h"

struct identities {
	struct users users;
	struct processes *processes;	    /* NULL unless they are followed */
	struct container_names *containers; /* NULL unless cgroups are measured */
};

/* Call it between probes_open() and probes_attach(). Logs and returns a negative errno on failure.
 */
int identities_open(struct identities *identities, struct probes *probes,
		    const struct query *query);

/* Call it before each pass over the collectors. */
void identities_poll(struct identities *identities);

/* For a task that has its ids, if they are wanted. The strings last until the next call. */
void identities_describe(const struct probes *probes, struct task *task, uint32_t uid);

void identities_close(struct identities *identities);

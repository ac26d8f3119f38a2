#include "live/identity/identities.h"

#include <errno.h>

/* Containers come first, since they decide whose command lines are read. */
int identities_open(struct identities *identities, struct probes *probes, const struct query *query)
{
	probes->identities = identities;
	if (probes->config.users)
		users_read(&identities->users);
	identities->containers = container_names_open(probes, query);
	if (!probes->config.processes.followed)
		return 0;
	identities->processes = processes_open(probes, query);
	return identities->processes ? 0 : -ENOMEM;
}

void identities_poll(struct identities *identities)
{
	if (container_names_poll(identities->containers))
		processes_list(identities->processes);
	processes_poll(identities->processes);
}

void identities_describe(const struct probes *probes, struct task *task, uint32_t uid)
{
	if (probes->config.users) {
		task->uid = uid;
		task->user = users_name(&probes->identities->users, uid);
	}
	processes_describe(probes->identities->processes, task);
}

void identities_close(struct identities *identities)
{
	processes_close(identities->processes);
	container_names_close(identities->containers);
	users_release(&identities->users);
}

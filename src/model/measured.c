#include "model/measured.h"

#include "model/query.h"
#include "util/mem.h"

void measured_add(struct measured *into, const struct measured *from)
{
	into->runtime |= from->runtime;
	into->latency |= from->latency;
	into->events |= from->events;
	into->events_min_ns = MAX(into->events_min_ns, from->events_min_ns);
	into->states |= from->states;
	into->sleeps_min_ns = MAX(into->sleeps_min_ns, from->sleeps_min_ns);
	into->sleeps |= from->sleeps;
	into->steal |= from->steal;
	into->stolen |= from->stolen;
	into->cgroups |= from->cgroups;
	into->users |= from->users;
	into->ancestors |= from->ancestors;
	into->queuers |= from->queuers;
	into->missing |= from->missing;
}

void measured_project(struct measured *measured, const struct query *query)
{
	measured->runtime &= query->runtime;
	measured->latency &= query->latency;
	measured->events &= query->events;
	measured->events_min_ns =
		measured->events ? MAX(measured->events_min_ns, query->events_min_ns) : 0;
	if (!query->optional)
		measured->states &= measured->events ? query->states : 0;
	measured->sleeps_min_ns = measured->states & ~STATE(WAITING)
					  ? MAX(measured->sleeps_min_ns, query->events_min_ns)
					  : 0;
	measured->sleeps &= (query->sections & SECTION(SLEEPS)) != 0;
	measured->steal &= measured->runtime != 0;
	measured->stolen &= (measured->runtime & CLASS_BIT(CLASS_TASK)) != 0;
	measured->cgroups &= (query->keys & BY(CGROUP)) != 0;
	measured->users &= (query->keys & BY(USER)) != 0;
	measured->ancestors &= (query->keys & BY(ANCESTORS)) != 0;
	measured->missing &= measured->sleeps ? ~0U : ~MISSING_BIT(MISSING_CALLS);
	measured->missing &= query_has_chains(query) ? ~0U : ~MISSING_BIT(MISSING_CALLERS);
	measured->missing &= query->sampling.chains ? ~0U : ~MISSING_BIT(MISSING_CHAINS);
	measured->missing &= (query->keys & BY(CGROUP)) ? ~0U : ~MISSING_BIT(MISSING_CGROUP_V2);
	measured->queuers &= (query->keys & BY(QUEUER)) &&
			     ((measured->runtime | measured->latency) & CLASS_BIT(CLASS_WORKQUEUE));
}

bool measured_is_missing(const struct measured *measured, enum missing_input input)
{
	return measured->missing & MISSING_BIT(input);
}

bool measured_shows_irq_threads(const struct measured *measured)
{
	return (measured->runtime & CLASS_BIT(CLASS_IRQ)) &&
	       !((measured->runtime | measured->latency) & CLASS_BIT(CLASS_TASK));
}

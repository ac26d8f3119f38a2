#include "model/project.h"

#include "model/section.h"

/* The dimensions by which rows that were saved in these groups can be grouped again. */
static unsigned int keys_within(unsigned int by)
{
	by |= by & BY(THREAD) ? BY(PROCESS) | BY(COMM) : 0;
	by |= by & BY(CGROUP) ? BY_CGROUP_KEYS : by & BY(CONTAINER) ? BY(POD) : 0;
	by |= by & (BY(NAME) | BY(COMM)) ? BY(NAME) | BY(COMM) : 0;
	return by | BY(HOST) | (by & ~(BY(CPU) | BY(HOST)) ? BY(CLASS) : 0);
}

static bool lacks_grouping(const struct snapshot *snapshot, const struct query *query)
{
	unsigned int needed = query->by | filter_task_dimensions(query->filter) |
			      (query->filter->name || query->optional ? BY(NAME) : 0);

	return snapshot->by && (needed & ~keys_within(snapshot->by));
}

/* A query for trace events needs no totals, although it asks for them. */
static unsigned int missing_classes(const struct measured *measured, const struct query *query)
{
	if (query->optional || query->events)
		return 0;
	return MISSING_IF(query->runtime && !(query->runtime & measured->runtime), NO_RUNTIMES) |
	       MISSING_IF(query->latency && !(query->latency & measured->latency), NO_LATENCIES);
}

static unsigned int missing_task_keys(const struct measured *measured, const struct query *query)
{
	bool shows_users = (query->keys & BY(USER)) && !query->optional && !query->optional_keys;

	return MISSING_IF((query->filter->user || shows_users) && !measured->users, NO_USERS) |
	       MISSING_IF(query->filter->tree && !measured->ancestors, NO_ANCESTORS);
}

static void derive_names(struct task *task, struct names *names, void *query)
{
	cgroup_derive_names(&task->cgroup, ((const struct query *)query)->keys, names);
}

unsigned int snapshot_missing(const struct snapshot *snapshot, const struct query *query)
{
	unsigned int missing = missing_classes(&snapshot->measured, query) |
			       missing_task_keys(&snapshot->measured, query) |
			       MISSING_IF(lacks_grouping(snapshot, query), NO_SUCH_GROUPING);

	for_each_section(section)
		missing |= section_ops[section]->missing(snapshot, query);
	return missing;
}

/* In reverse order, so that each section finds those that it uses as they were stored. */
void snapshot_project(struct snapshot *snapshot, const struct query *query)
{
	uint64_t relevant;

	if (query->keys & (BY(CONTAINER) | BY(UNIT)))
		snapshot_update_tasks(snapshot, derive_names, (void *)query);
	measured_project(&snapshot->measured, query);
	for (enum section section = SECTIONS; section--;)
		SECTION_CALL(section, project, snapshot, query);
	relevant = sections_losses(snapshot_sections(snapshot));
	for (enum loss loss = 0; loss < LOSSES; loss++) {
		if (!(relevant & LOSS_BIT(loss)))
			snapshot->lost[loss] = snapshot->lost_ns[loss] = 0;
	}
}

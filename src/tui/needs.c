/* The query behind each page of the screen. */
#include "tui/state.h"

#include "util/mem.h"
#include "why/query.h"

static void ask_for_files(struct query *query)
{
	query->latency = query->runtime;
	query->sections = ALL_SECTIONS;
	query->optional = true;
	query->each_window = !query->interval_ns;
	query->sampling.keeps_events = true;
}

/* Restricts blame and sampling to the task, process or cgroup of this row. */
static void target_task(struct feed_query *needs, const struct row *task, unsigned int by)
{
	int id = by == BY(THREAD) ? task->task.id.tid : task->task.id.pid;
	struct filter *filter = &needs->filter;

	if (id != NO_ID) {
		needs->target = (struct id_range){ id, id };
		filter->pids = filter->tids = (struct ids){ 0 };
		*filter->processes = NULL;
		filter->inherit = filter->tree = false;
		*(by == BY(THREAD) ? &filter->tids : &filter->pids) =
			(struct ids){ &needs->target, 1 };
	} else if (by == BY(CGROUP) && task->task.cgroup.path && *task->task.cgroup.path == '/') {
		filter->cgroup = (char *)names_add(&needs->names, task->task.cgroup.path);
		filter->cgroup_may_be_short = false;
	} else if (by == BY(USER) && task->task.user) {
		filter->user = "";
		filter->uid = task->task.uid;
	}
}

static void ask_for_detail(struct feed_query *needs, const struct screen_options *options,
			   const struct row *subject, unsigned int by)
{
	struct query *query = &needs->query;

	query->latency = CLASS_BIT(subject->class) & ~CLASS_BIT(CLASS_IRQ);
	if (subject->class != CLASS_IRQ || !options->samples_miss_irqs)
		query->sections |= SECTION(PROFILE);
	query->sampling.keys = BY(CONTEXT);
	query->keeps_all_tasks = true;
	needs->filter.classes = CLASS_BIT(subject->class);
	if (subject->class != CLASS_TASK)
		return;
	query->sections |= SECTION(BLAME) | SECTION(SLEEPS);
	query->sampling.keys |= BY(THREAD) | BY(CGROUP) | (query->keys & BY(USER));
	target_task(needs, subject, by);
}

static const char *name_unless_none(struct feed_query *needs, const char *name)
{
	return name && *name != '[' ? names_add(&needs->names, name) : NULL;
}

void needs_set_target(struct feed_query *needs, const struct row *row, unsigned int by)
{
	const struct cgroup *cgroup = &row->task.cgroup;
	struct filter *filter = &needs->filter;
	autofree char *unit =
		cgroup->unit && *cgroup->unit != '[' ? mem_format("/%s", cgroup->unit) : NULL;
	autofree char *container = cgroup_container_text(cgroup);

	*filter = (struct filter){ 0 };
	if (row->class != CLASS_TASK)
		return;
	target_task(needs, row, by);
	if (by == BY(USER))
		filter->user = name_unless_none(needs, row->task.user);
	else if (by == BY(CONTAINER) || by == BY(POD))
		*(by == BY(POD) ? &filter->pod : &filter->container) =
			name_unless_none(needs, container);
	else if (by == BY(UNIT))
		filter->cgroup = (char *)names_add(&needs->names, unit);
	else if (!filter_picks_tasks(filter))
		*filter->processes = (char *)name_unless_none(needs, row->name);
	filter->cgroup_may_be_short = by == BY(UNIT) && unit;
	filter->tree = filter_task_dimensions(filter) & BY(PROCESS);
}

/* A feed passes on no trace events. */
static void ask_why(struct feed_query *needs, const struct row *subject, unsigned int by)
{
	needs_set_target(needs, subject, by);
	why_widen_query(&needs->query, false, filter_picks_tasks(&needs->filter));
	needs->query.events = needs->query.states = 0;
	needs->query.keys &= filter_picks_tasks(&needs->filter) ? ~0U : ~BY(CMDLINE);
}

struct feed_query *needs_query(const struct screen_options *options, struct feed_tag tag,
			       const struct row *subject, unsigned int by)
{
	struct feed_query *needs = mem_alloc(1, sizeof(*needs));
	const struct query *chosen = options->query;
	struct query *query = &needs->query;

	needs->tag = tag;
	needs->filter = *chosen->filter;
	*query = (struct query){ .runtime = needs->filter.classes ?: CLASSES_ALL,
				 .keys = chosen->keys | BY(CGROUP) | BY(ANCESTORS),
				 .interval_ns = options->of_files ? chosen->interval_ns : 0,
				 .sampling = chosen->sampling,
				 .filter = &needs->filter };
	query->sampling.chains = true;
	query->sampling.one_frame = false;
	if (options->of_files) {
		ask_for_files(query);
		return needs;
	}
	query->blame_min_ns = DEFAULT_BLAME_MIN_NS;
	if (tag.kind == NEED_LATENCY) {
		query->latency = query->runtime & ~CLASS_BIT(CLASS_IRQ);
	} else if (tag.kind == NEED_BLAME || tag.kind == NEED_SLEEPS) {
		query->latency = CLASS_BIT(CLASS_TASK);
		query->sections = tag.kind == NEED_BLAME ? SECTION(BLAME) : SECTION(SLEEPS);
	} else if (tag.kind == NEED_PROFILE) {
		query->sections = SECTION(PROFILE);
	} else if (tag.kind == NEED_DETAIL) {
		ask_for_detail(needs, options, subject, by);
	} else if (tag.kind == NEED_WHY) {
		ask_why(needs, subject, by);
	}
	return needs;
}

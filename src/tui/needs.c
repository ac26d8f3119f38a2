#include "tui/needs.h"

#include "model/group.h"
#include "util/mem.h"

#define TASKS CLASS_BIT(CLASS_TASK)

static void ask_for_files(struct request *request)
{
	request->latency = request->runtime;
	request->blame = request->sampling.wanted = request->anything = true;
	request->each_window = !request->interval_ns;
}

/* Only its waits are split, and only its stacks are read. */
static void aim_at_task(struct needs *needs, const struct row *task, unsigned int by)
{
	int id = by == BY_THREAD ? task->tid : task->pid;
	struct filter *filter = &needs->filter;

	if (id != ROW_ABSENT) {
		needs->target = (struct id_range){ id, id };
		filter->pids = filter->tids = (struct ids){ 0 };
		*(by == BY_THREAD ? &filter->tids : &filter->pids) =
			(struct ids){ &needs->target, 1, 1 };
	} else if (by == BY_CGROUP && task->cgroup && *task->cgroup == '/') {
		filter->cgroup = needs->cgroup = mem_strdup(task->cgroup);
		filter->cgroup_may_be_short = false;
	}
}

static void ask_for_detail(struct needs *needs, const struct row *subject, unsigned int by)
{
	struct request *request = &needs->request;
	const struct perf_events *events = &request->sampling.events;

	request->latency = CLASS_BIT(subject->class) & ~CLASS_BIT(CLASS_IRQ);
	request->blame = subject->class == CLASS_TASK;
	request->sampling.wanted = subject->class != CLASS_IRQ || !events->at->misses_irqs;
	request->sampling.keys = STACK_CONTEXT | (request->blame ? STACK_THREAD | STACK_CGROUP : 0);
	request->keeps_all_tasks = true;
	needs->filter.classes = CLASS_BIT(subject->class);
	if (request->blame)
		aim_at_task(needs, subject, by);
}

void needs_fill(struct needs *needs, const struct screen_options *options, enum need_kind kind,
		const struct row *subject, unsigned int by)
{
	const struct request *chosen = options->request;
	struct request *request = &needs->request;

	needs->filter = *chosen->filter;
	*request = (struct request){ .runtime = needs->filter.classes ?: CLASSES_ALL,
				     .cgroups = true,
				     .interval_ns = options->of_files ? chosen->interval_ns : 0,
				     .sampling = chosen->sampling,
				     .by_frame_pointer = chosen->by_frame_pointer,
				     .limits = chosen->limits,
				     .filter = &needs->filter,
				     .span = chosen->span,
				     .symbols = chosen->symbols };
	request->sampling.wanted = kind == NEED_PROFILE;
	request->sampling.chains = true;
	if (options->of_files) {
		ask_for_files(request);
		return;
	}
	request->blame_min_ns = DEFAULT_BLAME_MIN_NS;
	request->blame = kind == NEED_BLAME;
	if (kind == NEED_LATENCY || kind == NEED_BLAME)
		request->latency =
			request->blame ? TASKS : request->runtime & ~CLASS_BIT(CLASS_IRQ);
	if (kind == NEED_DETAIL)
		ask_for_detail(needs, subject, by);
}

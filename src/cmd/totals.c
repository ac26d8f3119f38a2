#include "cmd/totals.h"

#include "cmd/run/run.h"
#include "model/group.h"
#include "util/log.h"

/* Without -k, the classes follow from --by and the task filters. */
static unsigned int default_classes(const struct options *options)
{
	unsigned int implied = options->view.by & BY_QUEUE_KEYS ? CLASS_BIT(CLASS_WORKQUEUE) : 0;

	if (options->view.report == REPORT_TOP)
		return CLASSES_ALL;
	if (options->view.report == REPORT_RUNTIME)
		return implied ?: CLASSES_WORK;
	if ((options->view.by & BY_TASK_KEYS) || options_pick_tasks(options))
		implied |= CLASS_BIT(CLASS_TASK);
	return implied ?: CLASS_BIT(CLASS_SOFTIRQ) | CLASS_BIT(CLASS_WORKQUEUE);
}

static void choose_classes(struct options *options)
{
	unsigned int classes = options->filter.classes ?: default_classes(options);
	bool tasks = classes & CLASS_BIT(CLASS_TASK);

	if (options->view.report == REPORT_LATENCY)
		classes &= ~CLASS_BIT(CLASS_IRQ);
	if (!classes)
		log_usage_error(
			"a hard IRQ has no latency, since no tracepoint fires when it is raised; use "
			"`kwork report -k irq` for its runtime");
	options->filter.classes = classes;
	options_check_tasks(options);
	if ((options->view.by & BY_TASK_KEYS) && !tasks)
		log_usage_error("that --by key groups tasks, but none are measured; add -k sched");
	if ((options->view.by & BY_QUEUE_KEYS) && !(classes & CLASS_BIT(CLASS_WORKQUEUE)))
		log_usage_error("that --by key groups work items, but none are measured; add -k "
				"workqueue");
}

static void check_view(const struct options *options)
{
	const struct view *view = &options->view;
	bool tasks = options->filter.classes & CLASS_BIT(CLASS_TASK);
	const char *refusal = view->format->refuses
				      ? view->format->refuses(view->report, options->filter.classes)
				      : NULL;

	options_check_fields(options);
	if (view->histograms && !view->format->has_histograms)
		log_usage_error("--format %s has no place for --hist; use table or json",
				view->format->name);
	if (refusal)
		log_usage_error("%s", refusal);
	if (tasks && group_sums_tasks_by_cpu(view->by) &&
	    (options_pick_tasks(options) || options->filter.name))
		log_usage_error(
			"the time of chosen tasks is not counted for each CPU; use -C for one CPU at a "
			"time");
}

static void make_query(struct options *options)
{
	struct query *query = &options->query;
	struct view *view = &options->view;

	if (view->report == REPORT_LATENCY)
		query->latency = options->filter.classes;
	else
		query->runtime = options->filter.classes;
	query->by = view->by;
	query->keys = view->by & BY_QUEUE_KEYS;
	if (!view->by && view->format->every_key)
		query->keys |= BY(QUEUE);
	view->sums_work = view->report == REPORT_TOP && options_pick_tasks(options) &&
			  !options->classes_are_chosen;
	query->tasks_by_cpu = group_sums_tasks_by_cpu(view->by);
}

int totals_run(struct options *options)
{
	choose_classes(options);
	check_view(options);
	if (options->view.report == REPORT_TOP && screen_is_wanted(options))
		return run_screen(options, false);
	make_query(options);
	options_add_column_keys(options);
	return run(options);
}

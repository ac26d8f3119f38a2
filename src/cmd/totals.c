#include "cmd/totals.h"

#include "cmd/options/column_keys.h"
#include "cmd/run/run.h"
#include "cmd/run/screen.h"
#include "model/group.h"
#include "util/log.h"
#include "util/mem.h"

#include <string.h>

static const struct argp_child children[] = {
	{ &window_options, 0, "When to measure (by default, until a signal):", 1 },
	{ &input_options, 0, "Or read files:", 2 },
	{ &filter_options, 0, "What to measure:", 3 },
	{ &name_options, 0, NULL, 4 },
	{ &table_options, 0, "Rows and columns:", 5 },
	{ &output_options, 0, "Output:", 6 },
	{ &limit_options, 0, "Room in the kernel's tables (a report says when it ran out):", 7 },
	{ 0 },
};

static unsigned int implied_classes(const struct totals_command *command,
				    const struct options *options)
{
	bool queues = options->view.by & BY_QUEUE_KEYS;
	bool tasks = (options->view.by & BY_TASK_KEYS) || options_pick_tasks(options);

	if (command->report == REPORT_TOP)
		return command->default_classes;
	tasks &= command->report == REPORT_LATENCY;
	return (queues ? CLASS_BIT(CLASS_WORKQUEUE) : 0) | (tasks ? CLASS_BIT(CLASS_TASK) : 0)
		       ?: command->default_classes;
}

static void choose_classes(const struct totals_command *command, struct options *options)
{
	unsigned int classes = options->filter.classes ?: implied_classes(command, options);
	bool tasks = classes & CLASS_BIT(CLASS_TASK);

	if (command->report == REPORT_LATENCY)
		classes &= ~CLASS_BIT(CLASS_IRQ);
	if (!classes)
		log_usage_error("a hard IRQ has no latency, since no event marks its raising; use "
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
	if (view->hist && !view->format->has_histograms)
		log_usage_error("--format %s has no place for --hist; use table or json",
				view->format->name);
	if (refusal)
		log_usage_error("%s", refusal);
	if (tasks && group_sums_tasks_by_cpu(view->by) &&
	    (options_pick_tasks(options) || options->filter.name))
		log_usage_error(
			"chosen tasks are not counted for each CPU; use -C for one CPU at a "
			"time");
}

static void make_query(struct options *options)
{
	struct query *query = &options->query;
	const struct view *view = &options->view;

	if (view->report == REPORT_LATENCY)
		query->latency = options->filter.classes;
	else
		query->runtime = options->filter.classes;
	query->by = view->by;
	query->keys =
		(view->by & (BY_QUEUE_KEYS | BY(CGROUP))) | (options->cgroup ? BY(CGROUP) : 0);
	if (!view->by && view->format->every_key)
		query->keys |= BY(QUEUE);
	query->tasks_by_cpu = group_sums_tasks_by_cpu(view->by);
}

int totals_run(const struct totals_command *command, int argc, char **argv)
{
	struct options options = { .view.report = command->report };
	struct argp_child all[ARRAY_SIZE(children) + 1] = { 0 };

	memcpy(all, children, sizeof(children));
	if (command->report == REPORT_TOP)
		all[ARRAY_SIZE(children) - 1] =
			(struct argp_child){ &unwind_options, 0,
					     "The profiles of the full screen:", 8 };
	options_parse(&options, all, command->doc, argc, argv);
	choose_classes(command, &options);
	check_view(&options);
	if (command->report == REPORT_TOP && screen_suits(&options))
		return run_screen(&options, false);
	make_query(&options);
	column_keys_add(&options);
	return run(&options);
}

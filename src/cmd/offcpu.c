/* kwork offcpu: where each task's wall time went, and who woke it. */
#include "cmd/command.h"
#include "cmd/run/run.h"
#include "util/log.h"

static const struct option_group groups[] = {
	{ window_options, WINDOW_HEADING },
	{ input_options, INPUT_HEADING },
	{ filter_options, "The tasks (by default all, or CMD and its descendants):" },
	{ target_options, NULL },
	{ name_options, NULL },
	{ runtime_options, NULL },
	{ table_options, "Rows and columns (--by groups sleepers and wakers):" },
	{ output_options, "Output:" },
	{ cmdline_options, NULL },
	{ limit_options, LIMIT_HEADING },
	{ sleep_limit_options, NULL },
	{ 0 },
};

static void check(const struct options *options)
{
	unsigned int classes = options->filter.classes;
	const struct view *view = &options->view;

	if (classes && classes != CLASSES_ALL && classes != CLASS_BIT(CLASS_TASK))
		log_usage_error(
			"offcpu is for the sleeps of tasks; `kwork report' has the time that work items are asleep");
	options_check_task_keys(options, "offcpu");
	if (view->histograms && !view->format->has_histograms)
		log_usage_error("--format %s has no place for --hist; use table or json",
				view->format->name);
	options_check_fields(options);
}

static int run_offcpu(struct options *options)
{
	struct query *query = &options->query;

	check(options);
	query->runtime = options->filter.classes = CLASS_BIT(CLASS_TASK);
	query->sections |= SECTION(SLEEPS);
	query->by = options->view.by;
	if (!options->filter.name)
		options_limit_to_command(options, DESCENDANTS_ALONE);
	return run(options);
}

const struct command command_offcpu = {
	.name = "offcpu",
	.summary = "Why was this task asleep, and who woke it?",
	.doc = "Split each thread's time into running, waiting for a CPU and asleep, and its sleep by "
	       "kind and by waker.\v"
	       "Examples:\n"
	       "  kwork offcpu -T 5 -p 1234            what holds up one process\n"
	       "  kwork offcpu -T 5 --by comm          the whole machine, program by program\n"
	       "  kwork offcpu -T 5 -p 1234 --hist     how long the sleeps are\n"
	       "  kwork offcpu --by comm -- make -j    a build",
	.groups = groups,
	.defaults.view.report = REPORT_OFFCPU,
	.run = run_offcpu,
};

/* kwork blame: who held the CPU while each task waited. */
#include "cmd/command.h"
#include "cmd/run/run.h"
#include "util/log.h"

#define MAX_PAIRS (1UL << 22)

static const struct option_spec specs[] = {
	{ "min", 0, "TIME", "Blame only waits of at least TIME; 100us by default",
	  OPT_CALL(options_set_min) },
	{ "max-pairs", 0, "N", "Distinct pairs of victim and culprit per 100 ms",
	  OPT_U32(live.limits.pairs, 1, MAX_PAIRS) },
	{ 0 },
};

static const struct option_group groups[] = {
	{ window_options, WINDOW_HEADING },
	{ input_options, INPUT_HEADING },
	{ filter_options, "The victims (by default all, or CMD and its descendants):" },
	{ target_options, NULL },
	{ name_options, NULL },
	{ specs, NULL },
	{ table_options, "Rows and columns (--by groups both sides):" },
	{ output_options, "Output:" },
	{ cmdline_options, NULL },
	{ limit_options, LIMIT_HEADING },
	{ 0 },
};

static void check(const struct options *options)
{
	unsigned int classes = options->filter.classes;
	const struct view *view = &options->view;

	if (classes && classes != CLASSES_ALL && classes != CLASS_BIT(CLASS_TASK))
		log_usage_error(
			"blame is for the waits of tasks; `kwork latency` has those of other "
			"classes");
	options_check_task_keys(options, "blame");
	if (view->histograms)
		log_usage_error(
			"blame has no --hist; `kwork latency -k sched --hist` draws the waits");
	options_check_fields(options);
}

static int run_blame(struct options *options)
{
	struct query *query = &options->query;

	check(options);
	options->filter.classes = CLASS_BIT(CLASS_TASK);
	query->latency = CLASS_BIT(CLASS_TASK);
	query->sections |= SECTION(BLAME);
	query->blame_min_ns = options_min_ns(options, DEFAULT_BLAME_MIN_NS);
	query->blame_min_is_chosen = options->min_is_chosen;
	query->by = options->view.by;
	options_add_column_keys(options);
	if (!options->filter.name)
		options_limit_to_command(options, DESCENDANTS_ALONE);
	return run(options);
}

const struct command command_blame = {
	.name = "blame",
	.summary = "Who made this task wait?",
	.doc = "Split each long wait for a CPU among the tasks, interrupts, work items and quotas that "
	       "caused it.\v"
	       "Examples:\n"
	       "  kwork blame -T 5                     the tasks that waited most, and why\n"
	       "  kwork blame -T 5 -p 1234 --min 1ms   one process's waits of 1 ms or more\n"
	       "  kwork blame -T 5 --by container      which container hurts which\n"
	       "  kwork blame --by comm -- make -j     a build, program by program",
	.groups = groups,
	.defaults.view.report = REPORT_BLAME,
	.run = run_blame,
};

/* kwork blame: who held the CPU while each task waited. */
#include "cmd/command.h"
#include "cmd/options/column_keys.h"
#include "cmd/run/run.h"
#include "model/group.h"
#include "util/log.h"

#define MAX_PAIRS (1UL << 22)

enum {
	OPTION_MIN = 0x100,
	OPTION_MAX_PAIRS,
};

static const struct argp_option own[] = {
	{ "min", OPTION_MIN, "TIME", 0, "Split the waits of at least TIME; 100us by default", 0 },
	{ "max-pairs", OPTION_MAX_PAIRS, "N", 0, "Pairs of victim and culprit in 100 ms", 0 },
	{ 0 },
};

static error_t parse_own(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;
	struct query *query = &options->query;

	options->min_is_chosen |= key == OPTION_MIN;
	if (key == OPTION_MIN)
		query->blame_min_ns = option_time("--min", arg, 0);
	else if (key == ARGP_KEY_END && !options->min_is_chosen && !options->files.paths)
		query->blame_min_ns = DEFAULT_BLAME_MIN_NS;
	else if (key == OPTION_MAX_PAIRS)
		options->live.limits.pairs = option_number("--max-pairs", arg, 1, MAX_PAIRS);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp own_options = { .options = own, .parser = parse_own };

static const struct argp_child children[] = {
	{ &window_options, 0, "When to measure (by default, until a signal):", 1 },
	{ &input_options, 0, "Or read files:", 2 },
	{ &filter_options, 0, "The victims (by default all, or CMD and its descendants):", 3 },
	{ &name_options, 0, NULL, 4 },
	{ &own_options, 0, NULL, 5 },
	{ &table_options, 0, "Rows and columns (--by groups both sides):", 6 },
	{ &output_options, 0, "Output:", 7 },
	{ &limit_options, 0, "Room in the kernel's tables (a report says when it ran out):", 8 },
	{ 0 },
};

static const char doc[] =
	"Split each long wait for a CPU among the tasks, interrupts, work items and quotas that "
	"caused it.\v"
	"Examples:\n"
	"  kwork blame -T 5                     the tasks that waited most, and why\n"
	"  kwork blame -T 5 -p 1234 --min 1ms   one process's waits of 1 ms or more\n"
	"  kwork blame -T 5 --by cgroup         which container hurts which\n"
	"  kwork blame --by comm -- make -j     a build, program by program";

static void check(const struct options *options)
{
	unsigned int classes = options->filter.classes;
	const struct view *view = &options->view;

	if (classes && classes != CLASSES_ALL && classes != CLASS_BIT(CLASS_TASK))
		log_usage_error(
			"blame is for the waits of tasks; `kwork latency` has those of other "
			"classes");
	if (view->by & ~(BY_TASK_KEYS | BY(NAME) | BY(HOST)))
		log_usage_error("blame groups --by thread, process, comm, cgroup or host");
	if (view->hist)
		log_usage_error(
			"blame has no --hist; `kwork latency -k sched --hist` draws the waits");
	options_check_fields(options);
}

static int run_blame(int argc, char **argv)
{
	struct options options = { .view.report = REPORT_BLAME };
	struct query *query = &options.query;

	options_parse(&options, children, doc, argc, argv);
	check(&options);
	options.filter.classes = CLASS_BIT(CLASS_TASK);
	query->latency = CLASS_BIT(CLASS_TASK);
	query->sections |= SECTION(BLAME);
	query->blame_min_is_chosen = options.min_is_chosen;
	query->by = options.view.by;
	query->keys = options.cgroup ? BY(CGROUP) : options.view.by & BY(CGROUP);
	column_keys_add(&options);
	if (options.workload && !options_pick_tasks(&options) && !options.filter.name)
		options.live.descendants = DESCENDANTS_ALONE;
	return run(&options);
}

const struct command command_blame = { "blame", "Who made this task wait?", run_blame };

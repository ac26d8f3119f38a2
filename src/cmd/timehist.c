/* kwork timehist: a line for each slow event, as it happens. */
#include "cmd/command.h"
#include "cmd/run/run.h"
#include "util/log.h"

#define DEFAULT_DEPTH 5
#define MAX_DEPTH 127

enum {
	OPTION_MAX_STACK = 0x100
};

static const struct argp_option chain[] = {
	{ "call-graph", 'g', NULL, 0, "Add what each event interrupted, or where the task waited",
	  0 },
	{ "max-stack", OPTION_MAX_STACK, "N", 0, "At most so many frames of that; 5 by default",
	  0 },
	{ 0 },
};

static error_t parse_chain(int key, char *arg, struct argp_state *state)
{
	struct query *query = &((struct options *)state->input)->query;

	if (key == 'g')
		query->chain_depth = query->chain_depth ?: DEFAULT_DEPTH;
	else if (key == OPTION_MAX_STACK)
		query->chain_depth = option_number("--max-stack", arg, 1, MAX_DEPTH);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp chain_options = { .options = chain, .parser = parse_chain };

static const struct argp_child children[] = {
	{ &window_options, 0, "When to measure (by default, until a signal):", 1 },
	{ &input_options, 0, "Or read files:", 2 },
	{ &filter_options, 0, "Which events:", 3 },
	{ &name_options, 0, NULL, 4 },
	{ &event_options, 0, NULL, 5 },
	{ &output_options, 0, "Output:", 6 },
	{ &chain_options, 0, NULL, 7 },
	{ &unwind_options, 0, NULL, 7 },
	{ &limit_options, 0, "Room in the kernel's tables (a report says when it ran out):", 8 },
	{ 0 },
};

static const char doc[] =
	"Print a line for each interrupt, softirq and work item that ran or waited long and, with -k "
	"sched, for each long wait of a task and who caused it.\v"
	"Examples:\n"
	"  kwork timehist                         all work that runs or waits for 1 ms\n"
	"  kwork timehist -p 1234 --min 5ms       one process's long waits, with blame\n"
	"  kwork timehist -n NET_RX --min 200us -g\n"
	"  kwork timehist -i out.kwork --time 12:00,12:05 -k all";

static void choose_classes(struct options *options)
{
	bool picks = options_pick_tasks(options);

	options->filter.classes = options->filter.classes
					  ?: picks ? CLASS_BIT(CLASS_TASK)
						   : CLASSES_WORK;
	options_check_tasks(options);
}

static int run_timehist(int argc, char **argv)
{
	struct options options = { .view.report = REPORT_TIMEHIST };
	struct query *query = &options.query;

	options_parse(&options, children, doc, argc, argv);
	choose_classes(&options);
	if (options.view.repeats && !options.records)
		log_usage_error("timehist prints each event as it comes; -I is for its recordings");
	options.view.repeats = false;
	query->events = options.filter.classes;
	query->runtime = options.files.paths ? CLASSES_ALL : query->events & CLASSES_WORK;
	query->latency = options.files.paths ? CLASSES_ALL : query->events & ~CLASS_BIT(CLASS_IRQ);
	if (!options.files.paths && (query->events & CLASS_BIT(CLASS_TASK)))
		query->sections = SECTION(BLAME);
	query->blame_min_ns = query->events_min_ns;
	query->keys |= BY(QUEUE);
	query->keys |= options.cgroup ? BY(CGROUP) : 0;
	options.live.events_are_printed = options.prints && !options.output;
	if (options.workload && query->chain_depth && !options_pick_tasks(&options))
		options.live.descendants = DESCENDANTS_STACKS;
	return run(&options);
}

const struct command command_timehist = { "timehist", "Which trace events were slow, and when?",
					  run_timehist };

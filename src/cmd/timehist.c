/* kwork timehist: prints a trace event for each slow run, wait or sleep, as it happens. */
#include "cmd/command.h"
#include "cmd/run/run.h"
#include "util/log.h"

#define DEFAULT_DEPTH 5
#define MAX_DEPTH 127

/* The end of a live window interrupts CPUs and scans the tasks, so it must be rare. */
#define LIVE_WINDOW_NS (100 * NS_PER_MS)

static void add_state(const char *word, struct options *options)
{
	options->query.states |= STATE_BIT(option_choice("state", word, state_names));
}

static const struct option_spec states[] = {
	{ "state", 0, "LIST", "The events of tasks: waiting (the default), asleep, running",
	  OPT_WORDS(add_state) },
	{ 0 },
};

static const struct option_spec specs[] = {
	{ "call-graph", 'g', NULL,
	  "Add a call chain: what the work interrupted, or where the task waited",
	  OPT_TRUE(chains) },
	{ "max-stack", 0, "N", "The maximum depth of a call chain; 5 by default",
	  OPT_U32(query.chain_depth, 1, MAX_DEPTH) },
	{ 0 },
};

static const struct option_group groups[] = {
	{ window_options, WINDOW_HEADING },
	{ input_options, INPUT_HEADING },
	{ filter_options, "Which events:" },
	{ target_options, NULL },
	{ name_options, NULL },
	{ states, NULL },
	{ event_options, NULL },
	{ output_options, "Output:" },
	{ cmdline_options, NULL },
	{ specs, NULL },
	{ unwind_options, NULL },
	{ runtime_options, NULL },
	{ limit_options, LIMIT_HEADING },
	{ 0 },
};

/* A format with a time axis has room for every class and state. */
static void choose_events(struct options *options, bool has_axis)
{
	struct query *query = &options->query;
	unsigned int *classes = &options->filter.classes;

	if (!*classes && (options_pick_tasks(options) || query->states))
		*classes = CLASS_BIT(CLASS_TASK);
	if (!*classes)
		*classes = has_axis ? CLASSES_ALL : CLASSES_WORK;
	options_check_tasks(options);
	if (query->states && !(*classes & CLASS_BIT(CLASS_TASK)))
		log_usage_error("--state is for the events of tasks; add -k sched");
	if (has_axis && !query->states && (*classes & CLASS_BIT(CLASS_TASK)))
		query->states = STATES_ALL;
	query->events = *classes;
}

/* The counters need short windows with the CPU split. A recording keeps its own intervals. */
static void query_axis(struct options *options)
{
	struct query *query = &options->query;

	query->runtime |= query->events;
	if (options->records)
		return;
	query->timeline = query->each_window = true;
	query->interval_ns =
		options->files.paths ? options->view.format->window_ns : LIVE_WINDOW_NS;
}

static int run_timehist(struct options *options)
{
	struct query *query = &options->query;
	bool has_axis = options->view.format->window_ns;

	choose_events(options, has_axis);
	if (options->view.repeats && !options->records)
		log_usage_error(
			"timehist prints each trace event as it arrives; -I is only for its recordings");
	options->view.repeats = false;
	query->runtime = options->files.paths ? CLASSES_ALL : query->events & CLASSES_WORK;
	query->latency = options->files.paths ? CLASSES_ALL : query->events & ~CLASS_BIT(CLASS_IRQ);
	if (!options->files.paths && (query->events & CLASS_BIT(CLASS_TASK)) &&
	    (event_states(query->states) & STATE(WAITING)))
		query->sections = SECTION(BLAME);
	query->blame_min_ns = query->sleeps_min_ns = query->events_min_ns;
	query->keys |= BY(QUEUE);
	if (has_axis)
		query_axis(options);
	if (options->chains && !query->chain_depth)
		query->chain_depth = DEFAULT_DEPTH;
	options->live.events_are_printed = options->prints && !options->output;
	if (query->chain_depth)
		options_limit_to_command(options, DESCENDANTS_STACKS);
	return run(options);
}

const struct command command_timehist = {
	.name = "timehist",
	.summary = "Which individual runs and waits were slow, and when?",
	.doc = "Print a trace event for each slow run or wait of an interrupt, softirq or work item and, "
	       "with -k sched, for each long wait of a task, with its culprits. --state adds long sleeps, with their wakers, and long runs without a sleep. "
	       "--format trace writes every class and state as a timeline, which Perfetto opens.\v"
	       "Examples:\n"
	       "  kwork timehist                         all work that runs or waits for 1 ms\n"
	       "  kwork timehist -p 1234 --min 5ms       one process's long waits, with blame\n"
	       "  kwork timehist -p 1234 --state asleep -g --min 50ms\n"
	       "  kwork timehist -n NET_RX --min 200us -g\n"
	       "  kwork timehist -i out.kwork --time 12:00,12:05 -k all\n"
	       "  kwork timehist -i out.kwork -o out.trace",
	.groups = groups,
	.defaults.view.report = REPORT_TIMEHIST,
	.run = run_timehist,
};

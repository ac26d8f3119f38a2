/* kwork why: from "it is slow" to the cause. */
#include "cmd/command.h"
#include "cmd/run/episodes.h"
#include "cmd/run/run.h"
#include "util/log.h"
#include "util/mem.h"
#include "view/why/next.h"
#include "why/query.h"

#include <sys/sysinfo.h>

#define DEFAULT_DURATION_NS (5 * NS_PER_S)
#define WINDOW_NS_PER_THREAD (100 * NS_PER_US)

/* Stacks only divide exact times, so few are needed. The rate avoids lockstep with timers. */
#define FREQUENCY 199

static const struct option_spec threads[] = {
	{ "tid", 't', "LIST", "These threads", OPT_IDS(filter.tids) },
	{ "all-cpus", 'a', NULL, "The whole machine, even with a command", OPT_TRUE(all_cpus) },
	{ 0 },
};

static const struct option_group groups[] = {
	{ window_options, "When to measure (by default for 5 s, or while CMD runs):" },
	{ input_options, INPUT_HEADING },
	{ target_options,
	  "The target (by default CMD, or else the machine); a process brings its descendants:" },
	{ threads, NULL },
	{ runtime_options, NULL },
	{ unwind_options, NULL },
	{ output_options, "Output:" },
	{ cmdline_options, NULL },
	{ limit_options, LIMIT_HEADING },
	{ sleep_limit_options, NULL },
	{ 0 },
};

static void choose_target(struct options *options)
{
	struct filter *filter = &options->filter;

	if (options->workload && !options->all_cpus && !options_pick_tasks(options))
		filter->command = options->workload[0];
	filter->tree = filter_task_dimensions(filter) & BY(PROCESS);
	options_limit_to_command(options, DESCENDANTS_IGNORED);
}

static void choose_style(struct options *options)
{
	bool is_for_people =
		options->view.format->for_people && !options->output && !options->records;

	options->view.why.command = options->filter.command ? options->workload : NULL;
	options->view.why.duration_ns = options->query.duration_ns;
	options->view.why.shows_cmdlines = options->cmdlines || is_for_people;
}

/* Each live window lists every thread, so a machine with many gets longer ones. */
static uint64_t window_length(const struct options *options)
{
	uint64_t window_ns = options->view.format->window_ns;
	struct sysinfo machine;

	if (options->files.paths || sysinfo(&machine))
		return window_ns;
	return MAX(window_ns, MIN(machine.procs * WINDOW_NS_PER_THREAD, DEFAULT_INTERVAL_NS));
}

/* Episodes and a time axis need each window, and not only their sum. */
static void ask_for_windows(struct options *options)
{
	struct query *query = &options->query;

	if (!options->files.paths && !options->view.format->window_ns)
		return;
	query->each_window = true;
	query->interval_ns = options->records ? 0 : window_length(options);
	options->view.why.search = episodes_begin_search(options, query);
}

/* A recording has all tasks, and does not say which of them were the target. */
static void mention_target(const struct options *options)
{
	autofree char *line = NULL;

	if (!options->records || !options->recorder.path || options->filter.command ||
	    !options_pick_tasks(options))
		return;
	line = next_command_for_file(options->recorder.path, &options->filter,
				     options->view.why.needs_sudo);
	log_note("To explain this target: %s", line);
}

static int run_why(struct options *options)
{
	struct query *query = &options->query;
	int status;

	if (options->view.format->one_document && options->view.repeats)
		log_usage_error("--format %s is one document, and has no place for -I",
				options->view.format->name);
	choose_target(options);
	if (!options->files.paths && !options->workload && !query->interval_ns)
		query->duration_ns = query->duration_ns ?: DEFAULT_DURATION_NS;
	choose_style(options);
	why_widen_query(query, options->files.paths, options_pick_tasks(options));
	/* Even a report without command lines names the source file of a compiler. */
	if (options_pick_tasks(options) && !options->records)
		query->keys |= BY(CMDLINE);
	if (!options->files.paths)
		options_choose_events(options);
	if (options->prints && !options->view.repeats)
		ask_for_windows(options);
	status = run(options);
	if (!status)
		mention_target(options);
	return status;
}

const struct command command_why = {
	.name = "why",
	.summary = "It is slow. Why?",
	.doc = "Measure every part of a target's time, and name the causes that cost it most: the place in the code, the culprit and its wakers, and the command that shows more. The report on a file begins with its episodes: what was unusual, and when.\v"
	       "Examples:\n"
	       "  kwork why -p 1234               a process and its descendants, for 5 s\n"
	       "  kwork why --container web -T 30\n"
	       "  kwork why -- make -j            the elapsed time of a command\n"
	       "  kwork why                       the machine: who loses most, and to what\n"
	       "  kwork why -o incident.html      one page, with a time axis and a flame graph\n"
	       "  kwork why -i flight.kwork --time 12:00,12:05",
	.groups = groups,
	.defaults = { .view.report = REPORT_WHY,
		      .default_frequency = FREQUENCY,
		      .prefers_clock = true },
	.run = run_why,
};

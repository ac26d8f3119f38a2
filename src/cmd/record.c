/* kwork record: everything that the other commands show, in one small file. */
#include "cmd/command.h"
#include "cmd/options/extensions.h"
#include "cmd/run/run.h"
#include "util/log.h"
#include "util/mem.h"

#include <string.h>

#define DEFAULT_PATH "out.kwork"
#define DEFAULT_FREQUENCY 999 /* off the beat of timers that run at round rates */

enum {
	OPTION_PROFILE = 0x100,
	OPTION_BLAME,
	OPTION_KEEP,
	OPTION_PREVIOUS,
};

static const struct argp_option own[] = {
	{ "profile", OPTION_PROFILE, NULL, 0,
	  "Add sampled stacks, at 999 Hz unless -F says otherwise", 0 },
	{ "call-graph", 'g', NULL, OPTION_ALIAS, NULL, 0 },
	{ "blame", OPTION_BLAME, NULL, 0, "Add who made each task wait", 0 },
	{ NULL, 0, NULL, 0, "The file:", 1 },
	{ "output", 'o', "FILE", 0, DEFAULT_PATH " by default; - is standard output", 0 },
	{ "keep", OPTION_KEEP, "TIME", 0, "Hold only about the last TIME on disk", 0 },
	{ "previous", OPTION_PREVIOUS, "NAME", 0,
	  "If the file exists and holds data, first rename it to NAME in its directory", 0 },
	{ 0 },
};

static error_t parse_own(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	if (key == OPTION_PROFILE || key == 'g')
		options->query.sections |= SECTION(PROFILE);
	else if (key == OPTION_BLAME)
		options->query.sections |= SECTION(BLAME);
	else if (key == OPTION_KEEP)
		options->recorder.keep_ns = option_time("--keep", arg, NS_PER_MS);
	else if (key == OPTION_PREVIOUS)
		options->recorder.previous = arg;
	else if (key == 'o')
		options->recorder.path = strcmp(arg, "-") == 0 ? NULL : arg;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp own_options = { .options = own, .parser = parse_own };

static const struct argp_child children[] = {
	{ &window_options, 0,
	  "When to measure (by default until a signal, in intervals of 1 s):", 1 },
	{ &input_options, 0, "Or read files:", 2 },
	{ &filter_options, 0, "What to keep (by default, every class):", 3 },
	{ &event_options, 0, NULL, 4 },
	{ &own_options, 0, NULL, 5 },
	{ &sample_options, 0, "Sampling, with --profile:", 6 },
	{ &unwind_options, 0, NULL, 6 },
	{ &limit_options, 0, "Room in the kernel's tables (a report says when it ran out):", 7 },
	{ 0 },
};

static const char doc[] =
	"Write each interval's totals and the slowest trace events to a file, which every command "
	"reads with -i, on any machine.\v"
	"Examples:\n"
	"  kwork record -T 1m                       then: kwork top -i out.kwork\n"
	"  kwork record --blame --keep 6h -o /var/log/flight.kwork\n"
	"  kwork record --profile -o build.kwork -- make\n"
	"  kwork record -i flight.kwork --time 12:00,12:05 -o ticket.kwork";

static void query_all(struct options *options, unsigned int classes)
{
	struct query *query = &options->query;

	query->runtime = query->events = classes;
	query->latency = classes & ~CLASS_BIT(CLASS_IRQ);
	query->keys |= BY(QUEUER);
	query->keys |= BY(CGROUP);
	query->blame_min_ns = MIN(query->events_min_ns, DEFAULT_BLAME_MIN_NS);
	if (options->files.paths) {
		query->optional = true;
		query->sections = ALL_SECTIONS;
		query->chain_depth = UINT_MAX;
		query->blame_min_is_chosen = options->min_is_chosen;
		return;
	}
	query->sampling.keys = BY(CGROUP) | BY(CONTEXT);
	if (options->workload && (query->sections & SECTION(PROFILE)) &&
	    !options_pick_tasks(options))
		options->live.descendants = DESCENDANTS_STACKS;
}

static void check_file(const struct options *options)
{
	const struct recorder_options *file = &options->recorder;

	extension_check_recording(file->path ?: "");
	if (options->files.paths && file->keep_ns)
		log_usage_error("--keep is for measuring; --time picks a part of a file");
	if (options->files.paths && file->previous)
		log_usage_error("--previous is for measuring; choose another name with -o");
	if (file->previous && (!*file->previous || strchr(file->previous, '/') ||
			       strcmp(file->previous, basename(file->path ?: "")) == 0))
		log_usage_error("--previous: '%s' is not another name in the file's own directory; "
				"write it like previous.kwork",
				file->previous);
}

static int run_record(int argc, char **argv)
{
	struct options options = { .records = true,
				   .recorder.path = DEFAULT_PATH,
				   .default_frequency = DEFAULT_FREQUENCY };

	options_parse(&options, children, doc, argc, argv);
	options.filter.classes = options.filter.classes ?: CLASSES_ALL;
	options_check_tasks(&options);
	if ((options.query.sections & SECTION(BLAME)) &&
	    !(options.filter.classes & CLASS_BIT(CLASS_TASK)))
		log_usage_error("--blame is for the waits of tasks; add -k sched");
	check_file(&options);
	query_all(&options, options.filter.classes);
	options.filter.classes = 0;
	return run(&options);
}

const struct command command_record = { "record", "Keep all this in one small file.", run_record };

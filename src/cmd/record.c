/* kwork record: everything that the other commands show, in one small file. */
#include "cmd/command.h"
#include "cmd/run/run.h"
#include "util/log.h"
#include "util/mem.h"

#include <string.h>

#define DEFAULT_PATH "out.kwork"
#define DEFAULT_FREQUENCY 999 /* avoids lockstep with timers that run at round rates */

static const struct option_spec contents[] = {
	{ "profile", 0, NULL, "Add sampled stacks, at 999 Hz unless -F says otherwise",
	  OPT_BITS(query.sections, SECTION(PROFILE)) },
	{ "call-graph", 'g', OPT_ALIAS },
	{ "blame", 0, NULL, "Add who made each task wait",
	  OPT_BITS(query.sections, SECTION(BLAME)) },
	{ 0 },
};

static const struct option_spec destination[] = {
	{ "output", 'o', "FILE", DEFAULT_PATH " by default; - is standard output",
	  OPT_TEXT(recorder.path) },
	{ "keep", 0, "TIME", "Keep only about the last TIME on disk",
	  OPT_TIME(recorder.keep_ns, NS_PER_MS) },
	{ "previous", 0, "NAME",
	  "If the file exists and holds data, first rename it to NAME in its directory",
	  OPT_TEXT(recorder.previous) },
	{ 0 },
};

static const struct option_group groups[] = {
	{ window_options, "When to measure (by default until a signal, in intervals of 1 s):" },
	{ input_options, INPUT_HEADING },
	{ filter_options, "What to keep (by default, every class):" },
	{ event_options, NULL },
	{ contents, NULL },
	{ destination, "The file:" },
	{ sample_options, "Sampling, with --profile:" },
	{ unwind_options, NULL },
	{ limit_options, LIMIT_HEADING },
	{ 0 },
};

static void query_all(struct options *options, unsigned int classes)
{
	struct query *query = &options->query;

	query->runtime = query->events = classes;
	query->latency = classes & ~CLASS_BIT(CLASS_IRQ);
	query->keys |= BY(QUEUER) | BY(CGROUP);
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

static int run_record(struct options *options)
{
	if (strcmp(options->recorder.path, "-") == 0)
		options->recorder.path = NULL;
	options->filter.classes = options->filter.classes ?: CLASSES_ALL;
	options_check_tasks(options);
	if ((options->query.sections & SECTION(BLAME)) &&
	    !(options->filter.classes & CLASS_BIT(CLASS_TASK)))
		log_usage_error("--blame is for the waits of tasks; add -k sched");
	check_file(options);
	query_all(options, options->filter.classes);
	options->filter.classes = 0;
	return run(options);
}

const struct command command_record = {
	.name = "record",
	.summary = "Save all this in one small file.",
	.doc = "Write each interval's totals and the slowest trace events to a file, which every command "
	       "reads with -i, on any machine.\v"
	       "Examples:\n"
	       "  kwork record -T 1m                       then: kwork top -i out.kwork\n"
	       "  kwork record --blame --keep 6h -o /var/log/flight.kwork\n"
	       "  kwork record --profile -o build.kwork -- make\n"
	       "  kwork record -i flight.kwork --time 12:00,12:05 -o ticket.kwork",
	.groups = groups,
	.defaults = { .records = true,
		      .recorder.path = DEFAULT_PATH,
		      .default_frequency = DEFAULT_FREQUENCY },
	.run = run_record,
};

/* kwork record: everything that the other commands show, in one small file. */
#include "cmd/command.h"
#include "cmd/run/run.h"
#include "util/log.h"
#include "util/mem.h"

#include <string.h>

#define DEFAULT_PATH "out.kwork"
#define DEFAULT_FREQUENCY 999 /* avoids lockstep with timers that run at round rates */
#define FULL_FREQUENCY 49

/* Sleeps and runs of a millisecond are too common to keep one by one. */
#define DEFAULT_SLEEPS_MIN_NS (10 * NS_PER_MS)

/* Less would hold only a few intervals. */
#define MIN_KEEP_BYTES 256000

static void set_full(const char *unused, struct options *options)
{
	options->query.sections |= SECTION(BLAME) | SECTION(PROFILE);
	options->off_cpu = options->prefers_clock = true;
	options->default_frequency = FULL_FREQUENCY;
}

static bool is_call_graph_mode(const char *word)
{
	return strcmp(word, "dwarf") == 0 || strcmp(word, "fp") == 0;
}

/* perf's size of a stack dump, as in dwarf,8192, does not apply. */
static void set_call_graph(const char *text, struct options *options)
{
	static const char *const modes[] = { "dwarf", "fp", NULL };
	autofree char *mode = mem_format("%.*s", (int)strcspn(text, ","), text);

	options->live.by_frame_pointer = option_choice("--call-graph mode", mode, modes);
	options->query.sections |= SECTION(PROFILE);
}

static void set_keep_size(const char *text, struct options *options)
{
	options->recorder.keep_bytes = option_size("--keep-size", text, MIN_KEEP_BYTES);
}

static const struct option_spec cgroup_letter[] = {
	{ "", 'G', "PATH", "Short for --cgroup", OPT_TEXT(cgroup) },
	{ 0 },
};

static const struct option_spec contents[] = {
	{ "profile", 'g', NULL, "Add sampled stacks, at 999 Hz unless -F says otherwise",
	  OPT_BITS(query.sections, SECTION(PROFILE)) },
	{ "call-graph", 0, "MODE", "Like -g, and unwind user stacks by `fp' or by `dwarf' tables",
	  .default_argument = "dwarf", .is_keyword = is_call_graph_mode, OPT_CALL(set_call_graph) },
	{ "blame", 0, NULL, "Add who made each task wait",
	  OPT_BITS(query.sections, SECTION(BLAME)) },
	{ "off-cpu", 0, NULL, "Add each task's sleeps, their wakers and their stacks",
	  OPT_TRUE(off_cpu) },
	{ "full", 0, NULL, "Short for --blame --off-cpu --profile, with cpu-clock at 49 Hz",
	  OPT_CALL(set_full) },
	{ 0 },
};

static const struct option_spec destination[] = {
	{ "output", 'o', "FILE", DEFAULT_PATH " by default; - is standard output",
	  OPT_TEXT(recorder.path) },
	{ "keep", 0, "TIME", "Keep only about the last TIME on disk",
	  OPT_TIME(recorder.keep_ns, NS_PER_MS) },
	{ "keep-size", 0, "SIZE",
	  "With --keep, take at most SIZE on disk, such as 512MB. To fit, drop short trace events, merge quiet intervals, and at last keep less time",
	  OPT_CALL(set_keep_size) },
	{ "previous", 0, "NAME",
	  "If the file exists and holds data, first rename it to NAME in its directory",
	  OPT_TEXT(recorder.previous) },
	{ 0 },
};

static const struct option_group groups[] = {
	{ window_options, "When to measure (by default until a signal, in intervals of 1 s):" },
	{ input_options, INPUT_HEADING },
	{ filter_options, "What to keep (by default, every class):" },
	{ target_options, NULL },
	{ cgroup_letter, NULL },
	{ inherit_options, NULL },
	{ event_options, NULL },
	{ contents, NULL },
	{ cmdline_options, NULL },
	{ destination, "The file:" },
	{ trigger_options, "Triggers, which save an incident in a file of its own:" },
	{ sample_options, "Sampling, with --profile:" },
	{ unwind_options, NULL },
	{ runtime_options, NULL },
	{ off_cpu_options, "Stacks, with --off-cpu:" },
	{ limit_options, LIMIT_HEADING },
	{ sleep_limit_options, NULL },
	{ 0 },
};

/* With samples of the CPU, the stacks of waits complete a profile of wall time. */
static void query_sleeps(struct options *options)
{
	struct query *query = &options->query;

	query->sampling.states = query->sections & SECTION(PROFILE) ? STATES_ALL : STATE(ASLEEP);
	query->sections |= SECTION(SLEEPS) | SECTION(PROFILE);
	query->states = STATES_ALL;
	query->sleeps_min_ns = options_min_ns(options, DEFAULT_SLEEPS_MIN_NS);
	query->skips_idle_sleeps = true;
}

static void query_all(struct options *options, unsigned int classes)
{
	struct query *query = &options->query;

	query->runtime = query->events = classes;
	query->latency = classes & ~CLASS_BIT(CLASS_IRQ);
	query->keys |= BY(QUEUER) | BY(CGROUP) | BY(USER);
	query->blame_min_ns = MIN(query->events_min_ns, DEFAULT_BLAME_MIN_NS);
	query->sampling.keeps_events = true;
	if (options->files.paths) {
		query->optional = true;
		query->sections = ALL_SECTIONS;
		query->chain_depth = UINT_MAX;
		query->blame_min_is_chosen = options->min_is_chosen;
		return;
	}
	if (options->off_cpu)
		query_sleeps(options);
	query->sampling.keys = BY(CGROUP) | BY(USER) | BY(CONTEXT);
	if (query->sections & SECTION(PROFILE))
		options_limit_to_command(options, DESCENDANTS_STACKS);
}

static void check_file(const struct options *options)
{
	const struct recorder_options *file = &options->recorder;

	extension_check_recording(file->path ?: "");
	if (options->files.paths && file->keep_ns)
		log_usage_error("--keep is for measuring; --time picks a part of a file");
	if (file->keep_bytes && !file->keep_ns)
		log_usage_error("--keep-size caps what --keep holds; add a time, like --keep 6h");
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
	if (options->off_cpu && !(options->filter.classes & CLASS_BIT(CLASS_TASK)))
		log_usage_error("--off-cpu is for the sleeps of tasks; add -k sched");
	if (options->query.sampling.wakers && !options->off_cpu && !options->files.paths)
		log_usage_error("--wakers adds to the stacks of sleeps; add --off-cpu");
	if (options->off_cpu && options->live.perf_events.count == MAX_PERF_EVENTS)
		log_usage_error("--off-cpu counts as one of the %d events; leave out another",
				MAX_PERF_EVENTS);
	check_file(options);
	options_follow_children(options);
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
	       "  kwork record --full --keep 6h --keep-size 512MB -o flight.kwork\n"
	       "  kwork record --full -p 1234 -T 1m\n"
	       "  kwork record --profile -o build.kwork -- make\n"
	       "  kwork record -i flight.kwork --time 12:00,12:05 -o ticket.kwork",
	.groups = groups,
	.defaults = { .records = true,
		      .recorder.path = DEFAULT_PATH,
		      .default_frequency = DEFAULT_FREQUENCY },
	.run = run_record,
};

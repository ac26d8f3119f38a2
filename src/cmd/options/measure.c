/* The options that say when and what to measure, and how much room the kernel gets for it. */
#include "cmd/options/options.h"
#include "util/log.h"
#include "util/units.h"

#define MIN_DURATION_NS NS_PER_MS
#define MIN_INTERVAL_NS NS_PER_MS
#define MIN_ENTRIES 1
#define MAX_TASKS (1UL << 22) /* the kernel's own limit on pids */
#define MAX_WORK (1UL << 20)
#define MAX_QUEUED (1UL << 24)
#define MAX_EVENTS (1UL << 22)
#define DEFAULT_MIN_NS NS_PER_MS
#define MIN_MEMORY_MIB 16
#define MAX_MEMORY_MIB (1 << 24)

enum {
	OPTION_CGROUP = 0x100,
	OPTION_MAX_TASKS,
	OPTION_MAX_WORK,
	OPTION_MAX_QUEUED,
	OPTION_MAX_MEMORY,
	OPTION_MIN,
	OPTION_MAX_EVENTS,
};

static const struct argp_option window[] = {
	{ "duration", 'T', "TIME", 0, "Stop after TIME: 5, 1.5s, 200ms, 2m", 0 },
	{ "interval", 'I', "TIME", 0, "Print one report for each interval", 0 },
	{ "delay", 'd', NULL, OPTION_ALIAS, NULL, 0 },
	{ 0 },
};

static error_t parse_window(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	if (key == 'T') {
		options->query.duration_ns = option_time("--duration", arg, MIN_DURATION_NS);
	} else if (key == 'I' || key == 'd') {
		options->query.interval_ns = option_time("--interval", arg, MIN_INTERVAL_NS);
		options->view.repeats = true;
	} else {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

const struct argp window_options = { .options = window, .parser = parse_window };

#define IN_HELP(class, name) name ", "
#define IN_LIST(class, name) name,

static const struct argp_option filter[] = {
	{ "kwork", 'k', "LIST", 0, "Classes: " WORK_CLASSES(IN_HELP) "sched, all", 0 },
	{ "cpu", 'C', "LIST", 0, "CPUs, like 0,2-5", 0 },
	{ "pid", 'p', "LIST", 0, "The tasks of these processes", 0 },
	{ "tid", 't', "LIST", 0, "These threads", 0 },
	{ "cgroup", OPTION_CGROUP, "PATH", 0,
	  "The tasks in this cgroup and below it; a unit or a container's id means every match",
	  0 },
	{ 0 },
};

static void add_class(const char *word, struct options *options)
{
	static const char *const words[] = { "all", WORK_CLASSES(IN_LIST) "sched", NULL };
	enum row_class class = option_choice("class", word, words);

	options->classes_are_chosen = true;
	options->filter.classes |= class == CLASS_NONE ? CLASSES_ALL : CLASS_BIT(class);
}

static error_t parse_filter(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	switch (key) {
	case 'k':
		option_words("--kwork", arg, add_class, options);
		return 0;
	case 'C':
		option_ids("--cpu", arg, &options->filter.cpus);
		return 0;
	case 'p':
		option_ids("--pid", arg, &options->filter.pids);
		return 0;
	case 't':
		option_ids("--tid", arg, &options->filter.tids);
		return 0;
	case OPTION_CGROUP:
		options->cgroup = arg;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp filter_options = { .options = filter, .parser = parse_filter };

static const struct argp_option name[] = {
	{ "name", 'n', "NAME", 0, "A name or a glob, in any letter case", 0 },
	{ 0 },
};

static error_t parse_name(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	if (key != 'n')
		return ARGP_ERR_UNKNOWN;
	options->filter.name = arg;
	return 0;
}

const struct argp name_options = { .options = name, .parser = parse_name };

static const struct argp_option event[] = {
	{ "min", OPTION_MIN, "TIME", 0,
	  "Trace events that run or wait at least so long; 1ms by default, or all of a file", 0 },
	{ "max-events", OPTION_MAX_EVENTS, "N", 0, "Trace events that may wait to be written", 0 },
	{ 0 },
};

static error_t parse_event(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	options->min_is_chosen |= key == OPTION_MIN;
	if (key == OPTION_MIN)
		options->query.events_min_ns = option_time("--min", arg, 0);
	else if (key == OPTION_MAX_EVENTS)
		options->live.limits.events =
			option_number("--max-events", arg, MIN_ENTRIES, MAX_EVENTS);
	else if (key == ARGP_KEY_END && !options->min_is_chosen && !options->files.paths)
		options->query.events_min_ns = DEFAULT_MIN_NS;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

const struct argp event_options = { .options = event, .parser = parse_event };

static const struct argp_option limit[] = {
	{ "max-tasks", OPTION_MAX_TASKS, "N", 0, "Tasks that are alive or have just exited", 0 },
	{ "max-work", OPTION_MAX_WORK, "N", 0, "IRQ handlers and work functions, times CPUs", 0 },
	{ "max-queued", OPTION_MAX_QUEUED, "N", 0, "Work items that are pending at once", 0 },
	{ "max-memory", OPTION_MAX_MEMORY, "MIB", 0,
	  "The memory of the process itself, beyond which the smallest stacks and rows are folded",
	  0 },
	{ 0 },
};

static error_t parse_limit(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	if (key == OPTION_MAX_TASKS)
		options->files.row_limit = options->live.limits.tasks =
			option_number("--max-tasks", arg, MIN_ENTRIES, MAX_TASKS);
	else if (key == OPTION_MAX_WORK)
		options->live.limits.work = option_number("--max-work", arg, MIN_ENTRIES, MAX_WORK);
	else if (key == OPTION_MAX_QUEUED)
		options->live.limits.queued =
			option_number("--max-queued", arg, MIN_ENTRIES, MAX_QUEUED);
	else if (key == OPTION_MAX_MEMORY)
		options->memory_mib =
			option_number("--max-memory", arg, MIN_MEMORY_MIB, MAX_MEMORY_MIB);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

const struct argp limit_options = { .options = limit, .parser = parse_limit };

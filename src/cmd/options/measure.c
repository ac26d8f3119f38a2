/* The options that say when and what to measure, and how large the kernel tables are. */
#include "cmd/options/options.h"

#define MAX_TASKS (1UL << 22) /* the kernel's own limit on pids */
#define MAX_WORK (1UL << 20)
#define MAX_QUEUED (1UL << 24)
#define MAX_SLEEPS (1UL << 22)
#define MAX_EVENTS (1UL << 22)
#define DEFAULT_EVENTS_MIN_NS NS_PER_MS
#define MIN_MEMORY_MIB 16
#define MAX_MEMORY_MIB (1 << 24)

static void finish_window(struct options *options)
{
	options->view.repeats = options->query.interval_ns;
}

const struct option_spec window_options[] = {
	{ "duration", 'T', "TIME", "Stop after TIME: 5, 1.5s, 200ms, 2m",
	  OPT_TIME(query.duration_ns, NS_PER_MS) },
	{ "interval", 'I', "TIME", "Print one report for each interval",
	  OPT_TIME(query.interval_ns, NS_PER_MS) },
	{ "delay", 'd', OPT_ALIAS },
	{ .finish = finish_window },
};

#define IN_HELP(class, name) name ", "
#define IN_LIST(class, name) name,

static void add_class(const char *word, struct options *options)
{
	static const char *const words[] = { "all", WORK_CLASSES(IN_LIST) "sched", NULL };
	enum row_class class = option_choice("class", word, words);

	options->classes_are_chosen = true;
	options->filter.classes |= class == CLASS_NONE ? CLASSES_ALL : CLASS_BIT(class);
}

const struct option_spec filter_options[] = {
	{ "kwork", 'k', "LIST", "Classes: " WORK_CLASSES(IN_HELP) "sched, all",
	  OPT_WORDS(add_class) },
	{ "cpu", 'C', "LIST", "CPUs, like 0,2-5", OPT_IDS(filter.cpus) },
	{ "all-cpus", 'a', NULL, "The whole system, even with a command", OPT_TRUE(all_cpus) },
	{ "tid", 't', "LIST", "These threads", OPT_IDS(filter.tids) },
	{ 0 },
};

const struct option_spec name_options[] = {
	{ "name", 'n', "NAME", "A name or a glob, in any letter case", OPT_TEXT(filter.name) },
	{ 0 },
};

void options_set_min(const char *text, struct options *options)
{
	options->min_ns = option_time("--min", text, 0);
	options->min_is_chosen = true;
}

uint64_t options_min_ns(const struct options *options, uint64_t default_ns)
{
	return options->min_is_chosen || options->files.paths ? options->min_ns : default_ns;
}

static void finish_event(struct options *options)
{
	options->query.events_min_ns = options_min_ns(options, DEFAULT_EVENTS_MIN_NS);
}

const struct option_spec event_options[] = {
	{ "min", 0, "TIME",
	  "The minimum runtime or wait of a trace event; 1ms by default, or 0 with -i",
	  OPT_CALL(options_set_min) },
	{ "max-events", 0, "N", "Trace events that can be queued for output",
	  OPT_U32(live.limits.events, 1, MAX_EVENTS) },
	{ .finish = finish_event },
};

static void finish_limit(struct options *options)
{
	options->files.row_limit = options->live.limits.tasks;
}

const struct option_spec limit_options[] = {
	{ "max-tasks", 0, "N", "Tasks that are alive or have just exited",
	  OPT_U32(live.limits.tasks, 1, MAX_TASKS) },
	{ "max-work", 0, "N", "IRQ handlers and work functions, times CPUs",
	  OPT_U32(live.limits.work, 1, MAX_WORK) },
	{ "max-queued", 0, "N", "Work items that are pending at once",
	  OPT_U32(live.limits.queued, 1, MAX_QUEUED) },
	{ "max-memory", 0, "MIB",
	  "kwork's own memory; beyond this limit, the smallest stacks and rows are merged",
	  OPT_U64(memory_mib, MIN_MEMORY_MIB, MAX_MEMORY_MIB) },
	{ .finish = finish_limit },
};

const struct option_spec sleep_limit_options[] = {
	{ "max-sleeps", 0, "N", "Distinct sleeps per 100 ms, by task, call, waker and length",
	  OPT_U32(live.limits.sleeps, 1, MAX_SLEEPS) },
	{ 0 },
};

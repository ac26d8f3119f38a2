/* kwork profile: which code is running, from stacks that are counted in the kernel. */
#include "cmd/command.h"
#include "cmd/run/run.h"
#include "cmd/run/screen.h"
#include "util/log.h"

#include <unistd.h>

enum {
	OPTION_NAME = 0x100,
	OPTION_LIVE,
};

/* -n is perf report's here. */
static const struct argp_option target[] = {
	{ "name", OPTION_NAME, "NAME", 0, "Samples in the work or task of this name or glob", 0 },
	{ "all-cpus", 'a', NULL, 0, "The whole system, also while a command runs", 0 },
	{ 0 },
};

static error_t parse_target(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	if (key == OPTION_NAME)
		options->filter.name = arg;
	else if (key == 'a')
		options->all_cpus = true;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp target_options = { .options = target, .parser = parse_target };

static const struct argp_option live[] = {
	{ "live", OPTION_LIVE, NULL, 0, "A full screen, as in perf top; -d sets its interval", 0 },
	{ "zero", 'z', NULL, 0, "There, forget at each refresh instead of decaying", 0 },
	{ 0 },
};

static error_t parse_live(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	options->full_screen |= key == OPTION_LIVE;
	options->zero |= key == 'z';
	return key == OPTION_LIVE || key == 'z' ? 0 : ARGP_ERR_UNKNOWN;
}

static const struct argp live_options = { .options = live, .parser = parse_live };

static const struct argp_child children[] = {
	{ &window_options, 0, "When to measure (by default, until a signal):", 1 },
	{ &input_options, 0, "Or read files:", 2 },
	{ &filter_options, 0,
	  "What to measure (by default the system, or CMD and its descendants):", 3 },
	{ &target_options, 0, NULL, 4 },
	{ &sample_options, 0, "Sampling:", 5 },
	{ &unwind_options, 0, NULL, 5 },
	{ &hist_options, 0, "Rows and columns:", 6 },
	{ &output_options, 0, "Output:", 7 },
	{ &live_options, 0, NULL, 7 },
	{ &limit_options, 0, "Room in the kernel's other tables, for contexts:", 8 },
	{ 0 },
};

static const char doc[] =
	"Sample stacks, count them in the kernel, and report them as `perf report' does.\v"
	"Examples:\n"
	"  kwork profile -T 5                           the system's hottest functions\n"
	"  kwork profile --live                         the same on a full screen\n"
	"  kwork profile -g -- make                     a command, with call graphs\n"
	"  kwork profile -p 1234 -T 10 -o flame.html    a flame graph of one process\n"
	"  kwork profile -T 5 -s context,symbol         what each sample interrupted\n"
	"  kwork profile -T 5 -k softirq --name NET_RX  inside one softirq\n"
	"  kwork profile -e '{cpu-clock,page-faults}' -n -- ./program";

static void check_classes(const struct options *options)
{
	const struct perf_events *events = &options->live.perf_events;
	unsigned int classes = options->filter.classes;

	if (classes == CLASSES_ALL || !(classes & CLASS_BIT(CLASS_IRQ)))
		return;
	for (const struct perf_event *event = events->at; event < events->at + events->count;
	     event++) {
		if (event->misses_irqs)
			log_usage_error(
				"%s cannot sample a hard IRQ: it fires in an interrupt too, which "
				"waits for the handler to end. %s, or use `kwork report -k irq`",
				event->name,
				perf_event_is_clock(event)
					? "Try -e cycles where the CPU has counters"
					: "Boot with irqchip.gicv3_pseudo_nmi=1");
	}
}

static void check_view(const struct options *options)
{
	const struct view *view = &options->view;

	if (view->format->every_stack && (view->entries || view->profile.percent_limit > 0))
		log_usage_error(
			"--format %s holds every stack; -E and --percent-limit are for table "
			"and csv",
			view->format->name);
	if (view->format->one_document && view->repeats)
		log_usage_error(
			"--format %s is one document, with no place for -I; use json or folded",
			view->format->name);
	if (view->format->is_binary && !options->output && isatty(STDOUT_FILENO))
		log_usage_error("%s's format is not for a terminal; add -o FILE%s",
				view->format->name, view->format->extension);
}

/* Each key that is kept makes more distinct stacks, so only those that are shown are. */
static void make_query(struct options *options)
{
	struct sampling *sampling = &options->query.sampling;
	const struct view *view = &options->view;

	sampling->keys = hist_needs(&view->profile.spec);
	if (view->format->every_key)
		sampling->keys |= BY(THREAD);
	if (options->filter.classes || options->filter.name)
		sampling->keys |= BY(CONTEXT);
	sampling->chains = view->format->every_stack || view->profile.spec.children ||
			   view->profile.chains.layout != CHAIN_NONE;
	options->query.keys |= sampling->keys & BY(CGROUP);
	if (options->workload && !options->all_cpus && !options_pick_tasks(options))
		options->live.descendants = DESCENDANTS_ALONE;
}

/* Without a screen, --live is a report for each interval. */
static void repeat_plainly(struct options *options)
{
	options->query.interval_ns = options->query.interval_ns ?: DEFAULT_INTERVAL_NS;
	options->view.repeats = true;
	check_view(options);
}

static int run_profile(int argc, char **argv)
{
	struct options options = { .view.report = REPORT_PROFILE,
				   .query.sections = SECTION(PROFILE) };

	options_parse(&options, children, doc, argc, argv);
	check_classes(&options);
	check_view(&options);
	make_query(&options);
	if (options.full_screen && screen_suits(&options))
		return run_screen(&options, true);
	if (options.full_screen)
		repeat_plainly(&options);
	else if (options.zero)
		log_usage_error("-z is for --live; with -I each report is of its own interval");
	return run(&options);
}

const struct command command_profile = { "profile", "Which code is running?", run_profile };

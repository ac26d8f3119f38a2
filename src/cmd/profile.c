/* kwork profile: which code is running, from stacks that are counted in the kernel. */
#include "cmd/command.h"
#include "cmd/options/hist.h"
#include "cmd/run/run.h"
#include "util/log.h"

#include <unistd.h>

#define DEFAULT_CHAIN_THRESHOLD 0.5

/* --name has no letter here, because -n is perf report's --show-nr-samples. */
static const struct option_spec target[] = {
	{ "name", 0, "NAME", "Only samples in a task or work whose name matches; a glob is allowed",
	  OPT_TEXT(filter.name) },
	{ 0 },
};

static const struct option_spec states[] = {
	{ "off-cpu", 0, NULL, "Weigh stacks by the time asleep", OPT_TRUE(off_cpu) },
	{ "wall", 0, NULL, "Weigh stacks by wall time: running, waiting for a CPU and asleep",
	  OPT_TRUE(wall) },
	{ 0 },
};

static const struct option_spec live[] = {
	{ "live", 0, NULL, "A full screen, as in perf top; -d sets its interval",
	  OPT_TRUE(full_screen) },
	{ "zero", 'z', NULL,
	  "With --live, reset the counts at each refresh instead of decaying them",
	  OPT_TRUE(zero) },
	{ 0 },
};

static const struct option_group groups[] = {
	{ window_options, WINDOW_HEADING },
	{ input_options, INPUT_HEADING },
	{ filter_options, "What to measure (by default the system, or CMD and its descendants):" },
	{ target_options, NULL },
	{ inherit_options, NULL },
	{ target, NULL },
	{ sample_options, "Sampling:" },
	{ unwind_options, NULL },
	{ runtime_options, NULL },
	{ states, "Time off the CPU:" },
	{ off_cpu_options, NULL },
	{ hist_options, "Rows and columns:" },
	{ hist_filter_options, "Which samples to show:" },
	{ output_options, "Output:" },
	{ cmdline_options, NULL },
	{ live, NULL },
	{ limit_options, "Sizes of the other tables, which track contexts:" },
	{ 0 },
};

static void check_classes(const struct options *options)
{
	const struct perf_events *events = &options->live.perf_events;
	unsigned int classes = options->filter.classes;

	if (classes == CLASSES_ALL || !(classes & CLASS_BIT(CLASS_IRQ)))
		return;
	array_for_each(event, events->at, events->count) {
		if (event->misses_irqs)
			log_usage_error(
				"%s cannot sample a hard IRQ: it fires in an interrupt too, which waits for the handler to end. %s, or use `kwork report -k irq`",
				event->name,
				perf_event_is_clock(event)
					? "Try -e cycles where the CPU has counters"
					: "Boot with irqchip.gicv3_pseudo_nmi=1");
	}
}

static void choose_states(struct options *options)
{
	struct sampling *sampling = &options->query.sampling;
	struct perf_events *events = &options->live.perf_events;
	unsigned int classes = options->filter.classes;

	options->off_cpu |= sampling->wakers && !options->wall;
	if (!options->off_cpu && !options->wall)
		return;
	if (classes && !(classes & CLASS_BIT(CLASS_TASK)))
		log_usage_error("only tasks are ever off the CPU; add -k sched");
	if (options->wall && !options->files.paths &&
	    (events->count > 1 || !perf_event_is_clock(events->at)))
		log_usage_error(
			"--wall adds up times, so its one event is cpu-clock; leave out -e");
	if (!options->wall && options->rate_is_chosen)
		log_usage_error(
			"--off-cpu samples no event, so -e, -F and -c do not apply; --wall has CPU time too");
	sampling->states = options->wall ? STATES_ALL : STATE(ASLEEP);
	events->count = options->wall ? events->count : 0;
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

/* Each dimension multiplies the distinct stacks, so sample only those that the view shows. */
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
			   sampling->wakers || view->profile.chains.layout != CHAIN_NONE;
	sampling->one_frame = !sampling->chains && sampling->states == STATE(ASLEEP) &&
			      !options->files.paths && !options->live.no_runtimes &&
			      !options->live.by_frame_pointer;
	sampling->chains |= sampling->one_frame;
	options_follow_children(options);
	options_limit_to_command(options, DESCENDANTS_ALONE);
}

static int run_profile(struct options *options)
{
	choose_states(options);
	check_classes(options);
	check_view(options);
	hist_options_check(options);
	hist_filter_options_check(options);
	make_query(options);
	if (options->view.profile.header_only)
		return run_header(options);
	if (options->full_screen && screen_is_wanted(options))
		return run_screen(options, true);
	if (options->full_screen) {
		/* Without a terminal, --live prints a report for each interval. */
		options->query.interval_ns = options->query.interval_ns ?: DEFAULT_INTERVAL_NS;
		options->view.repeats = true;
		check_view(options);
	} else if (options->zero) {
		log_usage_error(
			"-z is for --live; with -I each report already covers only its own interval");
	}
	return run(options);
}

const struct command command_profile = {
	.name = "profile",
	.summary = "Which code is running?",
	.doc = "Sample stacks, count them in the kernel, and report them as `perf report' does.\v"
	       "Examples:\n"
	       "  kwork profile -T 5                           the system's hottest functions\n"
	       "  kwork profile --live                         the same on a full screen\n"
	       "  kwork profile -g -- make                     a command, with its hot paths\n"
	       "  kwork profile -g -S malloc,free -- make      the paths through two functions\n"
	       "  kwork profile -p 1234 -T 10 -o flame.html    a flame graph of one process\n"
	       "  kwork profile -p 1234 -T 10 --off-cpu -g     where it sleeps\n"
	       "  kwork profile --wall -o wall.html -- make    running, waiting and asleep\n"
	       "  kwork profile -T 5 -s context,symbol         what each sample interrupted\n"
	       "  kwork profile -T 5 -k softirq --name NET_RX  inside one softirq\n"
	       "  kwork profile -e '{cpu-clock,page-faults}' -n -- ./program",
	.groups = groups,
	.defaults.view = { REPORT_PROFILE, .profile.chains.threshold = DEFAULT_CHAIN_THRESHOLD },
	.defaults.query.sections = SECTION(PROFILE),
	.run = run_profile,
};

/* The options that say how stacks are sampled: on which perf events, and with which unwinder. */
#include "cmd/options/options.h"
#include "cmd/options/perf_events.h"
#include "live/stacks/counters.h"
#include "system/machine.h"
#include "util/log.h"
#include "util/mem.h"
#include "util/units.h"

#include <string.h>

#define DEFAULT_FREQUENCY 4000
#define MIN_CLOCK_PERIOD_NS (10 * NS_PER_US) /* the kernel's timer goes no faster */
#define MAX_STACKS (1UL << 19)		     /* the verifier allows a table of 512 MiB */
#define MIN_WALK_PERCENT 0.01
#define MAX_UNWIND_MIB 16384

static uint64_t max_frequency(void)
{
	return machine_setting("perf_event_max_sample_rate", DEFAULT_FREQUENCY);
}

/* For a clock event, converts a frequency into a fixed period, as the kernel would. */
static void choose_rate(struct perf_event *event, const struct options *options)
{
	uint64_t default_hz = MIN(options->default_frequency ?: DEFAULT_FREQUENCY, max_frequency());

	if (!event->period && !event->frequency) {
		bool every_hit = perf_event_is_tracepoint(event) && !options->frequency;

		event->period = options->period ?: every_hit;
		event->frequency = event->period ? 0 : options->frequency ?: default_hz;
	}
	if (event->frequency > max_frequency())
		log_usage_error(
			"the kernel allows at most %s samples a second; lower -F, or raise kernel.perf_event_max_sample_rate",
			count_text(max_frequency()).text);
	if (!perf_event_is_clock(event))
		return;
	event->period = event->period ?: NS_PER_S / event->frequency;
	event->frequency = 0;
	if (event->period < MIN_CLOCK_PERIOD_NS) {
		log_note("%s cannot fire every %s, so it is sampled %s times a second.",
			 event->name, time_text(event->period).text, count_text(default_hz).text);
		event->period = NS_PER_S / default_hz;
	}
}

void options_choose_events(struct options *options)
{
	struct perf_events *events = &options->live.perf_events;

	if (!events->count && !options->prefers_clock) {
		perf_events_parse(events, "cycles");
		events->at->frequency = 1;
		events->count = counter_exists(events->at);
		events->at->frequency = 0;
	}
	if (!events->count)
		perf_events_parse(events, "cpu-clock");
	array_for_each(event, events->at, events->count) {
		choose_rate(event, options);
		if (event->most_precise && !perf_event_is_tracepoint(event))
			event->precise = counter_max_precision(event);
		event->misses_irqs = counter_misses_irqs(event);
	}
}

static void finish(struct options *options)
{
	bool chosen = options->live.perf_events.count || options->frequency || options->period;

	if (options->query.sampling.debuginfod && !*(getenv("DEBUGINFOD_URLS") ?: ""))
		log_usage_error("--debuginfod needs servers; list them in $DEBUGINFOD_URLS");
	if (options->frequency && options->period)
		log_usage_error("-F and -c both set the rate; give one of them");
	if (chosen && options->files.paths)
		log_usage_error(
			"-e, -F and -c are for sampling; a file has the events that it was made with");
	if (options->off_cpu && options->live.perf_events.count == MAX_PERF_EVENTS)
		log_usage_error("-e: at most %d events can be sampled beside --off-cpu",
				MAX_PERF_EVENTS - 1);
	options->query.sections |= chosen ? SECTION(PROFILE) : 0;
	options->rate_is_chosen = chosen;
	options->prefers_clock |= options->wall;
	if ((options->query.sections & SECTION(PROFILE)) && !options->files.paths)
		options_choose_events(options);
}

static void add_events(const char *text, struct options *options)
{
	perf_events_parse(&options->live.perf_events, text);
}

static void set_frequency(const char *text, struct options *options)
{
	options->frequency = strcmp(text, "max") == 0
				     ? max_frequency()
				     : option_number("--freq", text, 1, MAX_FREQUENCY);
}

const struct option_spec sample_options[] = {
	{ "event", 'e', "EVENTS",
	  "perf's generic names and tracepoints (SYSTEM:NAME), in lists and {groups}; by default cycles, or cpu-clock in serve and without counters",
	  OPT_CALL(add_events) },
	{ "freq", 'F', "HZ",
	  "Samples per second on each CPU; 4000 by default in profile, but every hit of a tracepoint",
	  OPT_CALL(set_frequency) },
	{ "count", 'c', "N", "Sample every Nth event instead", OPT_U64(period, 1, MAX_PERIOD) },
	{ "max-stacks", 0, "N", "The size of the kernel table of distinct stacks",
	  OPT_U32(live.limits.stacks, 1, MAX_STACKS) },
	{ "inline", 0, NULL,
	  "Show inlined functions as frames. Except in Go, that needs debug info",
	  OPT_TRUE(query.sampling.inlines) },
	{ "debuginfod", 0, NULL, "Fetch missing debug files from the servers in $DEBUGINFOD_URLS",
	  OPT_TRUE(query.sampling.debuginfod) },
	{ .finish = finish },
};

static void set_unwinder(const char *text, struct options *options)
{
	static const char *const methods[] = { "tables", "dwarf", "fp", NULL };

	options->live.by_frame_pointer = option_choice("unwind method", text, methods) == 2;
}

const struct option_spec unwind_options[] = {
	{ "unwind", 0, "HOW",
	  "How to unwind user stacks: `tables' (the default) uses each binary's unwind tables, and `fp' only frame pointers",
	  OPT_CALL(set_unwinder) },
	{ "max-unwind", 0, "MIB", "Kernel memory for unwind tables; 128 by default",
	  OPT_U32(live.limits.unwind_mib, 1, MAX_UNWIND_MIB) },
	{ "show-interpreter", 0, NULL,
	  "Keep the native frames of Python's own loop and calls among the Python frames",
	  OPT_TRUE(live.shows_interpreter) },
	{ 0 },
};

const struct option_spec runtime_options[] = {
	{ "no-runtimes", 0, NULL,
	  "Treat Python and Java as native code, with no frames of their own and no GIL",
	  OPT_TRUE(live.no_runtimes) },
	{ 0 },
};

static void set_walk_budget(const char *text, struct options *options)
{
	options->live.walk_percent = option_percent("--walk-budget", text);
	if (options->live.walk_percent < MIN_WALK_PERCENT)
		log_usage_error(
			"--walk-budget: '%s' leaves no time to walk a stack; give at least %g",
			text, MIN_WALK_PERCENT);
}

const struct option_spec off_cpu_options[] = {
	{ "wakers", 0, NULL, "Add the stack of whatever ended each sleep",
	  OPT_TRUE(query.sampling.wakers) },
	{ "walk-budget", 0, "PERCENT",
	  "The share of each CPU for walking off-CPU stacks; beyond it, fewer are walked and each weighs more; 1 by default",
	  OPT_CALL(set_walk_budget) },
	{ 0 },
};

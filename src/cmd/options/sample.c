/* The options that say which events a profile samples, and how often. */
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

enum {
	OPTION_MAX_STACKS = 0x100,
	OPTION_DEBUGINFOD,
	OPTION_INLINE,
};

static const struct argp_option sample[] = {
	{ "event", 'e', "EVENTS", 0,
	  "perf's generic names, in lists and {groups}; by default cycles, or cpu-clock in serve and without counters",
	  0 },
	{ "freq", 'F', "HZ", 0, "Samples a second on each CPU; 4000 by default in profile", 0 },
	{ "count", 'c', "N", 0, "Sample every Nth event instead", 0 },
	{ "max-stacks", OPTION_MAX_STACKS, "N", 0, "Distinct stacks that the kernel's table holds",
	  0 },
	{ "inline", OPTION_INLINE, NULL, 0, "With debug info, show inlined functions as frames",
	  0 },
	{ "debuginfod", OPTION_DEBUGINFOD, NULL, 0,
	  "Fetch missing debug files from the servers in $DEBUGINFOD_URLS", 0 },
	{ 0 },
};

static uint64_t max_frequency(void)
{
	return machine_setting("perf_event_max_sample_rate", DEFAULT_FREQUENCY);
}

/* A clock's frequency is a fixed period, as the kernel would make it. */
static void choose_rate(struct perf_event *event, const struct options *options)
{
	uint64_t default_hz = MIN(options->default_frequency ?: DEFAULT_FREQUENCY, max_frequency());

	if (!event->period && !event->frequency) {
		event->period = options->period;
		event->frequency = options->period ? 0 : options->frequency ?: default_hz;
	}
	if (event->frequency > max_frequency())
		log_usage_error("the kernel allows at most %s samples a second; lower -F, or raise "
				"kernel.perf_event_max_sample_rate",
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

	if (!events->count && !options->samples_time) {
		perf_events_parse(events, "cycles");
		events->at->frequency = 1;
		events->count = counter_exists(events->at);
		events->at->frequency = 0;
	}
	if (!events->count)
		perf_events_parse(events, "cpu-clock");
	for (size_t i = 0; i < events->count; i++) {
		choose_rate(&events->at[i], options);
		events->at[i].misses_irqs = counter_misses_irqs(&events->at[i]);
	}
}

static void settle(struct options *options)
{
	bool chosen = options->live.perf_events.count || options->frequency || options->period;

	if (options->frequency && options->period)
		log_usage_error("-F and -c both set the rate; give one of them");
	if (chosen && options->files.paths)
		log_usage_error(
			"-e, -F and -c are for sampling; a file has the events that it was made with");
	options->query.sections |= chosen ? SECTION(PROFILE) : 0;
	if ((options->query.sections & SECTION(PROFILE)) && !options->files.paths)
		options_choose_events(options);
}

static error_t parse_sample(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	switch (key) {
	case 'e':
		perf_events_parse(&options->live.perf_events, arg);
		return 0;
	case 'F':
		options->frequency = strcmp(arg, "max") == 0
					     ? max_frequency()
					     : option_number("--freq", arg, 1, MAX_FREQUENCY);
		return 0;
	case 'c':
		options->period = option_number("--count", arg, 1, MAX_PERIOD);
		return 0;
	case OPTION_MAX_STACKS:
		options->live.limits.stacks = option_number("--max-stacks", arg, 1, MAX_STACKS);
		return 0;
	case OPTION_INLINE:
		options->query.sampling.inlines = true;
		return 0;
	case OPTION_DEBUGINFOD:
		if (!*(getenv("DEBUGINFOD_URLS") ?: ""))
			log_usage_error(
				"--debuginfod needs servers; list them in $DEBUGINFOD_URLS");
		options->query.sampling.debuginfod = true;
		return 0;
	case ARGP_KEY_END:
		settle(options);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp sample_options = { .options = sample, .parser = parse_sample };

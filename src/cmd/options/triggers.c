/* The options of `record --save-on`. */
#include "cmd/options/options.h"
#include "util/log.h"
#include "util/mem.h"

#define DEFAULT_BEFORE_NS (30 * NS_PER_S)
#define DEFAULT_AFTER_NS (10 * NS_PER_S)
#define DEFAULT_REST_NS (300 * NS_PER_S)
#define DEFAULT_MAX_BYTES 256000000
#define MIN_MAX_BYTES 1000

/* With a short --keep, the default span after an event is at most this part of it. */
#define AFTER_KEEP_DIVISOR 4

static void add_condition(const char *text, struct options *options)
{
	struct trigger_settings *settings = &options->triggers;

	*array_push(settings->conditions, settings->nr_conditions) = condition_parse(text);
}

static void set_before(const char *text, struct options *options)
{
	options->triggers.before_ns = option_time("--save-before", text, 0);
	options->triggers.before_is_chosen = true;
}

static void set_after(const char *text, struct options *options)
{
	options->triggers.after_ns = option_time("--save-after", text, 0);
	options->triggers.after_is_chosen = true;
}

static void set_rest(const char *text, struct options *options)
{
	options->triggers.rest_ns = option_time("--save-rest", text, 0);
	options->triggers.rest_is_chosen = true;
}

static void set_size(const char *text, struct options *options)
{
	options->triggers.max_bytes = option_size("--save-size", text, MIN_MAX_BYTES);
}

/* A save is copied from the recording, so both spans must fit in what --keep leaves of that. */
static void choose_spans(struct trigger_settings *settings, uint64_t keep_ns)
{
	if (settings->before_ns + settings->after_ns > keep_ns)
		log_usage_error(
			"--save-before and --save-after add up to more than --keep, but a save is copied from the recording; raise --keep to %s",
			time_text(settings->before_ns + settings->after_ns).text);
	if (!settings->after_is_chosen)
		settings->after_ns = MIN(MIN(DEFAULT_AFTER_NS, keep_ns / AFTER_KEEP_DIVISOR),
					 keep_ns - settings->before_ns);
	if (!settings->before_is_chosen)
		settings->before_ns = MIN(DEFAULT_BEFORE_NS, keep_ns - settings->after_ns);
}

/* -k narrows a condition, but does not leave it with nothing to test. */
static void add_classes(struct options *options)
{
	unsigned int chosen = options->filter.classes;

	array_for_each(condition, options->triggers.conditions, options->triggers.nr_conditions) {
		if (chosen && !(chosen & condition->classes))
			options->filter.classes |= condition->classes;
	}
}

static void finish(struct options *options)
{
	struct trigger_settings *settings = &options->triggers;

	settings->is_enabled = !options->files.paths;
	if (!settings->is_enabled &&
	    (settings->nr_conditions || settings->before_is_chosen || settings->after_is_chosen ||
	     settings->rest_is_chosen || settings->max_bytes))
		log_usage_error(
			"the --save options are for measuring; `kwork why -i FILE' finds the episodes of a file, and --time cuts one out");
	choose_spans(settings, options->recorder.keep_ns ?: UINT64_MAX);
	settings->rest_ns = settings->rest_is_chosen ? settings->rest_ns : DEFAULT_REST_NS;
	settings->max_bytes = settings->max_bytes ?: DEFAULT_MAX_BYTES;
	add_classes(options);
}

const struct option_spec trigger_options[] = {
	{ "save-on", 0, "CONDITION",
	  "Save when a task's 'wait>50ms', 'sleep>1s' or 'run>200ms', a handler's 'runtime>5ms' or 'latency>5ms', or 'pressure>40%'. A name narrows it, as in 'nginx:wait>50ms' or 'io:pressure>40%'. Repeat the option for several. USR2 saves at once",
	  OPT_CALL(add_condition) },
	{ "save-before", 0, "TIME", "The time to save before the event; 30s by default",
	  OPT_CALL(set_before) },
	{ "save-after", 0, "TIME", "The time to save after it; 10s by default",
	  OPT_CALL(set_after) },
	{ "save-rest", 0, "TIME", "Ignore the conditions for TIME after a save; 5m by default",
	  OPT_CALL(set_rest) },
	{ "save-size", 0, "SIZE", "Delete the oldest saves beyond this total; 256MB by default",
	  OPT_CALL(set_size) },
	{ .finish = finish },
};

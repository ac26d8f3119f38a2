/* kwork diff: what changed between two recordings, or between two time ranges of one. */
#include "model/diff.h"
#include "cmd/command.h"
#include "cmd/run/output.h"
#include "cmd/run/run.h"
#include "driver/driver.h"
#include "file/replay.h"
#include "util/log.h"

#include <stdlib.h>
#include <string.h>

static const struct option_spec specs[] = {
	{ "entries", 'E', "N",
	  "Show N rows of each table, and not only the largest changes; 0 shows all",
	  OPT_CALL(options_set_entries) },
	{ "scale", 0, NULL,
	  "Scale BEFORE to the length of AFTER; the default, unless each recorded a command from start to exit",
	  OPT_INT(scale, 1) },
	{ "no-scale", 0, NULL, "Compare the totals without scaling", OPT_INT(scale, -1) },
	{ 0 },
};

static const struct option_group groups[] = {
	{ input_options, "What to compare (two files, or one with --time twice):" },
	{ filter_options, "On both sides, only:" },
	{ target_options, NULL },
	{ name_options, NULL },
	{ output_options, "Output:" },
	{ specs, NULL },
	{ 0 },
};

static void check(const struct options *options)
{
	if (options->nr_inputs != SIDES && (options->nr_inputs != 1 || options->nr_spans != SIDES))
		log_usage_error("diff needs two recordings, or one with --time twice");
	if (options->nr_inputs == 1 && strcmp(options->files.paths[0], "-") == 0)
		log_usage_error(
			"two time ranges need two passes, so save standard input to a file first");
	if (options->records)
		log_usage_error("a diff is not a recording; use -o with .html, .json or .csv");
	if (options->view.entries && !options->view.format->for_people)
		log_usage_error("--format %s holds every row; -E is for table",
				options->view.format->name);
}

/* Logs the cause and returns NULL on failure. */
static struct snapshot *read_side(const struct options *options, const char *path, enum side side,
				  bool *whole_run)
{
	unsigned int classes = options->filter.classes ?: CLASSES_ALL;
	const struct query query = {
		.runtime = classes,
		.latency = classes,
		.keys = options->query.keys,
		.sections =
			SECTION(PROFILE) |
			(classes & CLASS_BIT(CLASS_TASK) ? SECTION(BLAME) | SECTION(SLEEPS) : 0),
		.sampling = { .keys = options->query.sampling.keys,
			      .chains = options->view.format->every_stack,
			      .keeps_events = true },
		.filter = &options->filter,
		.optional = true,
	};
	const struct file_settings files = {
		.paths = (const char *[]){ path, NULL },
		.span = options->spans[options->nr_spans == SIDES ? side : 0],
		.symbols = options->files.symbols,
	};
	struct source *source = replay_open(&query, &files);
	struct snapshot *window = NULL;

	if (!source)
		return NULL;
	if (!source->start(source))
		window = driver_collect(source, -1);
	if (window)
		snapshot_filter(window, &options->filter);
	*whole_run &= source->origin.whole_run;
	source->close(source);
	return window;
}

static int print(struct options *options, const struct diff *diff)
{
	bool any = diff->nr_tables;
	int err;

	if (!any && diff->sides[SIDE_BEFORE]->profile && diff->sides[SIDE_AFTER]->profile) {
		log_error("%s samples %s, and %s samples %s; record both with the same -e",
			  diff->names[SIDE_BEFORE],
			  diff->sides[SIDE_BEFORE]->profile->events.at->name,
			  diff->names[SIDE_AFTER],
			  diff->sides[SIDE_AFTER]->profile->events.at->name);
		return EXIT_FAILURE;
	}
	if (!any || (options->view.format->every_stack && !diff->event)) {
		log_error("%s and %s have no %s in common; make both with `kwork record%s'",
			  diff->names[SIDE_BEFORE], diff->names[SIDE_AFTER],
			  any ? "sampled event" : "kind of data", any ? " --profile" : "");
		return EXIT_FAILURE;
	}
	if (output_open(options, diff->event))
		return EXIT_FAILURE;
	err = view_print_diff(&options->view, diff) ?: output_commit(options, true);
	return output_close(options, err) ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int compare(struct options *options, struct diff *diff)
{
	bool whole_runs = true;

	for (enum side side = 0; side < SIDES; side++) {
		diff->names[side] = options->files.paths[options->nr_inputs == SIDES ? side : 0];
		diff->sides[side] = read_side(options, diff->names[side], side, &whole_runs);
		if (!diff->sides[side])
			return EXIT_FAILURE;
	}
	diff->scaled = options->scale ? options->scale > 0 : !whole_runs;
	for (enum side side = 0; diff->scaled && side < SIDES; side++) {
		if (measured_is_missing(&diff->sides[side]->measured, MISSING_TIMES)) {
			log_error("%s has no times, so nothing can be scaled; add --no-scale",
				  diff->names[side]);
			return EXIT_FAILURE;
		}
	}
	diff->every_event = options->view.format->every_stack;
	diff_build(diff);
	return print(options, diff);
}

static int run_diff(struct options *options)
{
	struct diff diff = { 0 };
	int status;

	check(options);
	options_add_task_keys(options);
	status = run_prepare(options) ?: compare(options, &diff);
	diff_release(&diff);
	return status;
}

const struct command command_diff = {
	.name = "diff",
	.summary = "What changed between two recordings?",
	.doc = "Compare the profile, CPU time, work, tasks, waits, blame and sleeps of two recordings, and lead "
	       "with the changes that are largest in time.\v"
	       "Examples:\n"
	       "  kwork diff good.kwork bad.kwork\n"
	       "  kwork diff out.kwork --time 11:50,11:55 --time 12:00,12:05\n"
	       "  kwork diff old.kwork new.kwork -o diff.html     a differential flame graph",
	.groups = groups,
	.defaults.view.report = REPORT_DIFF,
	.run = run_diff,
};

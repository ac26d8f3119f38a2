/* The parsed command line, and the sets of options that several commands share. */
#pragma once

#include "cmd/options/parser.h"
#include "cmd/triggers/settings.h"
#include "file/recorder.h"
#include "live/settings.h"
#include "model/file_source.h"
#include "serve/metrics.h"
#include "util/outfile.h"
#include "view/view.h"

struct options {
	struct filter filter; /* in a live run, run_prepare() fills in its cgroup */
	struct query query;
	struct live_settings live;
	struct file_settings files; /* `paths` is NULL in a live run */
	struct view view;
	struct recorder_options recorder;
	struct trigger_settings triggers;
	struct metrics_options metrics;
	const char *listen;
	const char *cgroup; /* as typed */
	uint64_t period;    /* -c and -F, for the perf events that have no rate of their own */
	uint64_t frequency;
	uint64_t default_frequency; /* 0 for perf's default */
	uint64_t min_ns;
	size_t memory_mib;   /* 0 for the default */
	bool prefers_clock;  /* sample cpu-clock by default, even if there are hardware counters */
	bool rate_is_chosen; /* -e, -F or -c was given */
	bool classes_are_chosen;
	bool min_is_chosen;
	bool all_cpus;
	bool no_inherit;
	bool cmdlines;
	bool chains;
	bool no_blame;
	bool off_cpu;
	bool wall;
	bool json_findings;
	int children; /* these three are 1 for yes, -1 for no, and 0 for the default */
	int callers_first;
	int scale;
	bool plain; /* --format, -o or --stdio was given */
	bool full_screen;
	bool zero;
	bool prints;	    /* the results go to the view */
	bool records;	    /* the results go to the recorder */
	const char *output; /* the view's file; NULL for standard output */
	struct outfile output_file;
	size_t nr_inputs;
	struct span spans[2];
	size_t nr_spans;
	char **workload; /* the command after --, or NULL */
	bool takes_no_command;
};

extern const struct option_spec common_options[];  /* every command has these */
extern const struct option_spec window_options[];  /* when to measure */
extern const struct option_spec input_options[];   /* or which files to read */
extern const struct option_spec event_options[];   /* which trace events */
extern const struct option_spec filter_options[];  /* which classes, CPUs and threads */
extern const struct option_spec target_options[];  /* which processes, users and containers */
extern const struct option_spec inherit_options[]; /* whether -p follows forks */
extern const struct option_spec cmdline_options[];
extern const struct option_spec name_options[];	  /* which names */
extern const struct option_spec output_options[]; /* where the result goes, and in which format */
extern const struct option_spec table_options[];  /* rows and columns */
extern const struct option_spec hist_options[]; /* the rows, columns and call graphs of a profile */
extern const struct option_spec limit_options[];       /* the sizes of the kernel tables */
extern const struct option_spec sleep_limit_options[]; /* one more, for sleeps */
extern const struct option_spec off_cpu_options[]; /* the stacks of tasks that were off the CPU */
extern const struct option_spec sample_options[];  /* which perf events to sample, and how often */
extern const struct option_spec runtime_options[]; /* whether to read language runtimes */
extern const struct option_spec trigger_options[]; /* when to save an incident */
extern const struct option_spec unwind_options[];  /* how to unwind user stacks */

#define WINDOW_HEADING "When to measure (by default, until a signal):"
#define INPUT_HEADING "Or read files:"
#define LIMIT_HEADING "Table sizes (a report says if one was too small):"

/* In an option's help, it stands for the result of options_list_formats(). */
#define FORMAT_LIST_HELP "<formats>"

/* Handlers that several sets use: for -i, --min and -E. */
void options_add_input(const char *path, struct options *options);
void options_set_min(const char *text, struct options *options);
void options_set_entries(const char *text, struct options *options);

/* The value of --min. Without that option it is `default_ns` in a live run, and 0 for files. */
uint64_t options_min_ns(const struct options *options, uint64_t default_ns);

/* "table, csv (.csv), ...". The caller frees it. */
char *options_list_formats(enum report report);

/* An unknown extension gets the default format. Exits if the report cannot write a known one. */
const struct format *extension_format(const char *path, enum report report);

/* Exits if the extension belongs to a format other than a recording. */
void extension_check_recording(const char *path);

/* For a live profile: picks the default perf event if -e gave none, and sets each event's rate. */
void options_choose_events(struct options *options);

/* As in perf record, -p then includes the children that are forked meanwhile. */
void options_follow_children(struct options *options);

/* With a command, restricts the measurement like that, unless -a or a filter says otherwise. */
void options_limit_to_command(struct options *options, enum descendants how);

/* Asks for what the filter and the view need to know of tasks. Call it after filling in the query.
 */
void options_add_task_keys(struct options *options);

/* Whether any option that picks tasks was given. */
bool options_pick_tasks(const struct options *options);

/* Exits if one of those options was given, but tasks are not measured. */
void options_check_tasks(const struct options *options);

/* Exits if --by has a key that tasks lack. */
void options_check_task_keys(const struct options *options, const char *command);

/* Exits if --fields was given for a format with fixed fields. */
void options_check_fields(const struct options *options);

/*
 * Adds the dimensions that the chosen columns need to the view and to the query: a CPU column, for
 * example, needs a row for each CPU. Call it after filling in the query.
 */
void options_add_column_keys(struct options *options);

void options_release(struct options *options);

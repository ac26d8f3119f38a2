/* The options that mean the same in every command, as argp parsers to put together. */
#pragma once

#include "file/recorder.h"
#include "live/settings.h"
#include "model/file_source.h"
#include "util/outfile.h"
#include "util/units.h"
#include "view/view.h"

#include <argp.h>

/* What the parsers fill. The filter's cgroup of a live run is resolved later. */
struct options {
	struct filter filter;
	struct query query;
	struct live_settings live;
	struct file_settings files; /* its paths are NULL for a live run */
	struct view view;
	const char *cgroup;
	uint64_t period; /* for the events that have no rate of their own */
	uint64_t frequency;
	uint64_t default_frequency; /* 0 for perf's */
	size_t memory_mib;	    /* 0 for the default */
	bool samples_time;	    /* cpu-clock is the default also where there are counters */
	bool classes_are_chosen;
	bool min_is_chosen;
	bool all_cpus;
	bool chains;
	int children; /* 1 or -1 if that was chosen */
	int callers_first;
	int scale;
	bool plain; /* a format, an output or --stdio was asked for */
	bool full_screen;
	bool zero;
	bool prints;	    /* the view is used */
	const char *output; /* of the view; NULL for standard output */
	struct outfile output_file;
	bool records;
	struct recorder_options recorder;
	size_t nr_inputs;
	struct span spans[2];
	size_t nr_spans;
	char **workload; /* or NULL */
	bool takes_no_command;
};

extern const struct argp window_options; /* when to measure */
extern const struct argp input_options;	 /* or which files to read */
extern const struct argp event_options;	 /* which trace events */
extern const struct argp filter_options; /* which classes, CPUs and tasks */
extern const struct argp name_options;	 /* which names */
extern const struct argp output_options; /* where the result goes, and in which format */
extern const struct argp table_options;	 /* its rows and columns */
extern const struct argp limit_options;	 /* sizes of the kernel's tables */
extern const struct argp sample_options; /* which events to sample, and how often */
extern const struct argp unwind_options; /* how user stacks are walked */
extern const struct argp hist_options;	 /* the rows, columns and call graphs of a profile */

/*
 * Hands `options` to each child of the command's parser. `doc` is argp's: the text before the
 * options, a vertical tab, and the examples. Exits on a usage error.
 */
void options_parse(struct options *options, const struct argp_child *children, const char *doc,
		   int argc, char **argv);

void options_release(struct options *options);

void options_add_input(struct options *options, const char *path);

/* For a live profile: settles the rates, and the event if none was chosen. */
void options_choose_events(struct options *options);

/* Whether -p, -t or --cgroup was given. */
bool options_pick_tasks(const struct options *options);

/* Exits if tasks are picked, and none are measured. */
void options_check_tasks(const struct options *options);

/* Exits if --fields was given for a format that has no use for it. */
void options_check_fields(const struct options *options);

/* For the parsers. Each exits with a message that names `option` if the text will not do. */
uint64_t option_time(const char *option, const char *text, uint64_t min_ns);
unsigned long option_number(const char *option, const char *text, unsigned long min,
			    unsigned long max);
double option_percent(const char *option, const char *text);
void option_ids(const char *option, const char *text, struct ids *ids);

/* For -E. 0, which means all, gives SIZE_MAX. */
size_t option_entries(const char *text);

/* Returns the index of a word in `choices`, which ends in NULL. */
unsigned int option_choice(const char *what, const char *word, const char *const *choices);

/* The same, for the first choice that starts with the word. Returns -1 if none does. */
int option_prefix(const char *word, const char *const *choices);

/* Calls `each` on the words of a list that commas or spaces part. */
void option_words(const char *option, const char *list,
		  void (*each)(const char *, struct options *), struct options *options);

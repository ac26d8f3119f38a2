/* Prints snapshots: filters, groups and sorts their rows, and hands them to a format. */
#pragma once

#include "data/events/events.h"
#include "model/filter.h"
#include "view/column.h"
#include "view/profile/hist_style.h"

#include <stdio.h>

struct diff;
struct view;

struct row_sum {
	size_t rows;
	uint64_t count;
	uint64_t time_ns; /* see report_time() */
	uint64_t total_ns;
};

/* Rows of a snapshot that are ready to print. */
struct page {
	const struct snapshot *snapshot;
	const struct diff *diff; /* instead of all the rest */
	const struct row *rows;	 /* in order */
	size_t shown;		 /* how many of them to print */
	uint64_t whole_ns;	 /* what a share is of */
	struct row_sum all;
	struct row_sum cut; /* the rest */
	size_t open_waits;  /* in a report of waits: those that had not ended */
	uint64_t work_ns;   /* CPU time of all work, before any filter but that of CPUs */
};

/* A format says here what it can do. No code compares against a particular one. */
struct format {
	const char *name;
	const char *extension; /* of a file name that selects it */
	bool for_people; /* if not, nothing else may go to its stream, and no row is cut by default
			  */
	bool one_document;   /* a second page cannot follow the first */
	bool is_binary;	     /* so it is refused on a terminal */
	bool fixed_fields;   /* so --fields does not apply */
	bool has_histograms; /* it can show --hist */
	bool every_key;	     /* rows keep all their keys, unless --by groups them */
	bool every_stack;    /* it holds a profile's stacks, not the rows of a report */
	bool per_cpu;	     /* work has a row for each CPU, unless --by says otherwise */
	bool sums_culprits;  /* of one name, unless --by has thread */
	size_t task_rows;    /* the default number of rows if there are tasks; 0 for all */
	const char *default_sort[REPORTS]; /* keys with spaces between them; NULL for by weight */

	/* Returns why it cannot show these classes, or NULL if it can. May be NULL. */
	const char *(*refuses)(enum report report, unsigned int classes);

	/* Changes the view's own copy of the rows, before the filter. May be NULL. */
	void (*prepare)(const struct view *view, struct snapshot *snapshot);

	void (*print)(const struct view *view, const struct page *page);

	/* For trace events, where print() only sums up. A format has one of the last two. */
	void (*print_titles)(const struct view *view);
	void (*print_event)(const struct view *view, const struct trace_event *event);
	void (*print_batch)(FILE *out, const struct snapshot *batch);
};

extern const struct format format_json, format_pprof;

#define MAX_FORMATS 8 /* of one report */

/* Ends in NULL. The first is the usual one. */
const struct format *const *formats_for(enum report report);

struct view {
	enum report report;
	const struct format *format;
	const struct filter *filter;
	unsigned int by;	  /* enum group_key bits; 0 for the format's usual rows */
	unsigned int column_keys; /* more of them, for columns; each if it was measured */
	struct columns sort;	  /* empty for the usual order */
	struct columns fields;	  /* empty for the usual columns */
	bool fields_are_extra;	  /* they come in addition to the usual ones */
	size_t entries;		  /* 0 for the format's usual number */
	struct hist_style profile;
	bool hist;
	bool summary;
	bool repeats; /* there is a page for each interval */
	bool colour;
	bool of_files;
	bool of_perf_data;
	bool several_hosts;
	FILE *out;
	unsigned int pages; /* printed so far */
	uint64_t events;
	bool has_titles;
};

/* The culprits of one victim, of which at most `most` are shown. */
struct page view_page_of_victim(const struct snapshot *snapshot, const struct victim *victim,
				size_t max);

/* What a row's share is of. */
uint64_t page_whole(const struct page *page, const struct row *row);

/* These return 0, or the negative errno of a failed write. */
int view_print(struct view *view, const struct snapshot *snapshot);
int view_print_events(struct view *view, const struct snapshot *batch);
int view_print_diff(struct view *view, const struct diff *diff);

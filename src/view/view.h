/* Prints snapshots: filters, groups and sorts their rows, and hands them to a format. */
#pragma once

#include "data/events/events.h"
#include "model/filter.h"
#include "view/column.h"
#include "view/profile/hist_style.h"
#include "view/why/style.h"

#include <stdio.h>

struct origin;
struct view;
struct why_report;

struct row_sum {
	size_t rows;
	uint64_t count;
	uint64_t time_ns; /* see report_time() */
	uint64_t total_ns;
};

/* Rows of a snapshot that are ready to print. */
struct page {
	const struct snapshot *snapshot;
	const struct diff *diff;      /* in a diff, the only member that is set */
	const struct why_report *why; /* the same in an explanation */
	const struct row *rows;	      /* in order */
	size_t shown;		      /* how many of them to print */
	uint64_t whole_ns;	      /* the denominator of a share */
	struct row_sum all;
	struct row_sum summed_work; /* the rows that `sums_work` took out */
	struct row_sum cut;	    /* the rows that are not shown */
	size_t open_waits;	    /* waits that had not ended with the window */
	uint64_t work_ns; /* CPU time of all work on the chosen CPUs, even if filtered out */
};

/* A format says here what it can do. No code compares against a particular one. */
struct format {
	const char *name;
	const char *extension; /* the file extension that selects it, or NULL */
	bool for_people;       /* if not, notes go to stderr, and all rows are shown */
	bool one_document;     /* a second page cannot follow the first */
	bool is_binary;	       /* so it is refused on a terminal */
	bool fixed_fields;     /* so --fields does not apply */
	bool has_histograms;   /* it can show --hist */
	bool every_key;	       /* rows keep all their keys, unless --by groups them */
	bool every_stack;      /* it holds a profile's stacks, not the rows of a report */
	bool is_hist_text;     /* it can show --hierarchy and --header */
	bool per_cpu;	       /* work has a row for each CPU, unless --by says otherwise */
	bool sums_work;	       /* it heeds the view's `sums_work` */
	bool sums_culprits;    /* it merges culprits of one name, unless --by has thread */
	size_t task_rows;      /* the default number of rows if there are tasks; 0 for all */
	const char *default_sort[REPORTS]; /* separated by spaces; NULL sorts by row_weight() */

	/*
	 * For a format with a time axis; each may be NULL. It sees every window and batch in order
	 * of time, before they are summed, and keeps what it needs in the view's `state`.
	 */
	void (*add_window)(struct view *view, const struct snapshot *window);
	void (*add_batch)(struct view *view, const struct snapshot *batch);
	void (*release)(struct view *view);
	uint64_t window_ns; /* how long it wants the windows of a source that can choose; or 0 */

	/* Returns why it cannot show these classes, or NULL if it can. May be NULL. */
	const char *(*refuses)(enum report report, unsigned int classes);

	/* Changes the view's own copy of the rows, before the filter. May be NULL. */
	void (*prepare)(const struct view *view, struct snapshot *snapshot);

	void (*print)(const struct view *view, const struct page *page);

	/* For trace events, print() gives the summary. A format has one of the last two. */
	void (*print_titles)(const struct view *view);
	void (*print_event)(const struct view *view, const struct trace_event *event);
	void (*print_batch)(FILE *out, const struct snapshot *batch);
};

extern const struct format format_json, format_pprof;

#define MAX_FORMATS 8 /* of one report */

/* Ends in NULL. The first format is the default. */
const struct format *const *formats_for(enum report report);

struct view {
	enum report report;
	const struct format *format;
	const struct filter *filter;
	unsigned int by;	  /* a mask of dimensions; 0 for the format's default */
	unsigned int column_keys; /* more dimensions, which columns need; kept if measured */
	struct columns sort;	  /* empty for the default order */
	struct columns fields;	  /* empty for the default columns */
	bool fields_are_extra;	  /* --fields +LIST: they add to the default columns */
	size_t entries;		  /* 0 for the format's default */
	struct hist_style profile;
	struct why_style why;
	bool histograms; /* --hist */
	bool summary;
	bool sums_work; /* a table of chosen tasks has one line for all kernel work */
	bool repeats;	/* there is a page for each interval */
	bool colour;
	const struct origin *origin;
	bool of_files;
	bool of_perf_data;
	bool several_hosts;
	FILE *out;
	void *state;	    /* the format's own */
	unsigned int pages; /* printed so far */
	uint64_t events;
	bool has_jit_note;
	bool has_titles;
};

/* The culprits of one victim, of which at most `max` are shown. */
struct page view_page_of_victim(const struct snapshot *snapshot, const struct victim *victim,
				size_t max);

/* The denominator of a row's share. With several hosts, it is the time measured on its host. */
uint64_t page_whole(const struct page *page, const struct row *row);

/* Call it for each window, before that is added to a sum. */
void view_add_window(struct view *view, const struct snapshot *window);

/* These return 0, or the negative errno of a failed write. */
int view_print(struct view *view, const struct snapshot *snapshot);
int view_print_events(struct view *view, const struct snapshot *batch);
int view_print_diff(struct view *view, const struct diff *diff);

void view_release(struct view *view);

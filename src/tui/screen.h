/* The full screen: tabs over a live source, or over a file. */
#pragma once

#include "model/source.h"
#include "view/view.h"

enum tab {
	TAB_TASKS,
	TAB_WORK,
	TAB_LATENCY,
	TAB_BLAME,
	TAB_PROFILE,
	TABS,
};

struct screen_options {
	enum tab tab;
	bool of_files;
	bool zero; /* the profile forgets at each refresh */
	bool samples_miss_irqs;
	unsigned int row_limit;	   /* of the totals; 0 for the default */
	const struct query *query; /* its filter, interval and sampling */
	const struct view *view;   /* its grouping, sort, entries and profile */

	/* Each may be called on any thread, and logs the cause if it fails. */
	struct source *(*open)(const struct query *query, void *context);
	void (*save)(const struct snapshot *const *windows, size_t count,
		     const struct origin *origin, void *context);
	void *context;
};

/* Whether standard input and output are a terminal that can show it. */
bool screen_is_possible(void);

/* Returns the exit status. */
int screen_run(const struct screen_options *options);

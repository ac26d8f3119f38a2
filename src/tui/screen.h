/* The full screen: tabs over a live source, or over a file. */
#pragma once

#include "driver/history.h"
#include "model/source.h"
#include "view/view.h"
#include "view/why/report.h"

enum tab {
	TAB_TASKS,
	TAB_WORK,
	TAB_LATENCY,
	TAB_BLAME,
	TAB_PROFILE,
	TAB_OFF_CPU,
	TABS,
};

struct screen_options {
	enum tab tab;
	bool of_files;
	bool zero; /* -z: the profile resets at each refresh */
	bool samples_miss_irqs;
	unsigned int row_limit;	   /* of the totals; 0 for the default */
	const struct query *query; /* only its filter, interval and sampling are used */
	const struct view *view;   /* only its grouping, sort, entries and profile are used */

	/* Each may be called on any thread, and logs the cause if it fails. */
	struct source *(*open)(const struct query *query, void *context);
	void (*save)(struct history_entry *const *entries, size_t count, struct origin origin,
		     void *context);
	struct episodes (*find_episodes)(void *context, const atomic_bool *cancelled);
	void *context;
};

/* Returns the exit status. */
int screen_run(const struct screen_options *options);

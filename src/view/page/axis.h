/*
 * The time axis of an explanation's page: its windows, summed into a bounded number of buckets.
 * When those run out, neighbours are merged, so memory does not grow with the time.
 */
#pragma once

#include "view/page/bucket.h"
#include "view/view.h"

#define MAX_BUCKETS 400
#define MAX_BUCKET_ROWS 48 /* see cells_cut() */
#define MAX_AXIS_STACK_BYTES 2800000

struct time_axis {
	struct bucket_store store;
	struct bucket buckets[MAX_BUCKETS]; /* in order of time */
	size_t count;
	uint64_t bucket_ns; /* what a bucket may span; 0 while each has one window */
	uint64_t nr_windows;
	struct open_sleep *open_sleeps;
	struct snapshot *clock; /* the sum of the windows without their sections */
	struct filter command;	/* the target, once a recorded command has been found */
};

struct time_axis *axis_new(const struct view *view);
void axis_free(struct time_axis *axis);

void axis_add(struct time_axis *axis, const struct view *view, const struct snapshot *window);

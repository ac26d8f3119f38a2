/* One file of -i, of either format, with a cursor on its next window or trace event. */
#pragma once

#include "data/events/events.h"
#include "file/clock_steps.h"
#include "model/file_source.h"
#include "util/progress.h"

struct input {
	const char *name;
	struct file_source *file;
	struct clock_steps steps;
	bool failed;

	/* At most one of these two is set. A caller that keeps the window sets it to NULL. */
	struct snapshot *window;
	struct trace_event *event;

	struct snapshot *batch; /* owns `event` */
};

/* Reads as far as the origin, and does not keep the query. Close the input even on failure. */
void input_open(struct input *input, const char *path, const struct file_settings *settings,
		const struct query *query, struct progress *progress);

/* Puts the cursor on the first window or event. */
void input_start(struct input *input, const struct query *query, const struct span *anchored);

void input_advance(struct input *input);
void input_close(struct input *input);

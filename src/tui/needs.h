/* What to ask of a source for each thing that the screen shows. */
#pragma once

#include "tui/feeds.h"

/* A request with a filter of its own. It points into itself, so it must stay where it is. */
struct needs {
	struct query query;
	struct filter filter;
	struct id_range target;
	char *cgroup; /* to be freed */
};

/* `subject` and `by` are as for feeds_want(). A file is asked for everything. */
void needs_fill(struct needs *needs, const struct screen_options *options, enum need_kind kind,
		const struct row *subject, unsigned int by);

/* What to ask of a source for each thing that the screen shows. */
#pragma once

#include "driver/feeds.h"
#include "tui/screen.h"

/* The kind in a feed's tag. Each also has what the first has: the runtimes of every class. */
enum need_kind {
	NEED_LEDGER,
	NEED_LATENCY,
	NEED_BLAME,
	NEED_PROFILE,
	NEED_DETAIL, /* of one task or one kind of work, which the tag's subject identifies */
	NEED_KINDS,
};

/* A detail is of `subject`, which is grouped by `by`. A file is asked for everything. */
struct feed_query *needs_query(const struct screen_options *options, struct feed_tag tag,
			       const struct row *subject, unsigned int by);

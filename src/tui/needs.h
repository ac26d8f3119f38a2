/* The query behind each page of the screen. */
#pragma once

#include "driver/feeds.h"
#include "tui/screen.h"

/* The `kind` of a feed's tag. Every query also includes the runtimes. */
enum need_kind {
	NEED_RUNTIMES,
	NEED_LATENCY,
	NEED_BLAME,
	NEED_PROFILE,
	NEED_DETAIL, /* of one task or one kind of work, which the tag's subject identifies */
	NEED_KINDS,
};

/* For a detail, `subject` is its row, grouped by `by`. A file is always asked for everything. */
struct feed_query *needs_query(const struct screen_options *options, struct feed_tag tag,
			       const struct row *subject, unsigned int by);

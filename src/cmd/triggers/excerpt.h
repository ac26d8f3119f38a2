/*
 * Copies a save's part of the recording to a file of its own, one window at a time. So the time
 * before an event takes no memory.
 */
#pragma once

#include "cmd/triggers/save.h"
#include "file/recorder.h"
#include "model/sum.h"
#include "view/why/style.h"

enum excerpt_status {
	EXCERPT_WRITTEN,
	EXCERPT_NO_ROOM,   /* what was written is removed again */
	EXCERPT_TOO_EARLY, /* the recording does not reach the save's end yet */
	EXCERPT_FAILED,	   /* see `problem` */
};

struct excerpt {
	/* The caller sets these. */
	const struct save *save;
	struct recorder_options file;
	bool may_end_early; /* no more will be added to the recording */

	/* The results. */
	uint64_t length_ns;
	char *problem;		/* to follow "cannot save ...: " */
	struct sum incident;	/* of the windows that the incident touches */
	size_t window_bytes;	/* of the largest of those */
	struct why_style style; /* has their long runs */
};

enum excerpt_status excerpt_write(struct excerpt *excerpt);
void excerpt_release(struct excerpt *excerpt);

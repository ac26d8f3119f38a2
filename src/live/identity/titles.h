/*
 * Reads command lines from /proc, for the processes that were there before the hooks and for those
 * that rewrite their title. A read waits for the process's mmap lock, so a job does it.
 */
#pragma once

#include "shared/processes.h"
#include "util/jobs.h"

struct title {
	struct kw_process_id id;
	char *text; /* NULL if it could not be read */
};

struct title_batch {
	struct job job;
	struct title *at;
	size_t count;
	_Atomic size_t done;
	_Atomic bool is_abandoned;
};

void title_batch_start(struct title_batch *batch);

/* A batch whose job hangs cannot be freed, and is left behind. */
void title_batch_free(struct title_batch *batch);

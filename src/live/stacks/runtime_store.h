/* Tells the kernel which files hold a runtime, and with which layout. Not thread-safe. */
#pragma once

#include "live/loader/probes.h"
#include "runtimes/runtime.h"
#include "shared/unwind_rules.h"

struct runtime_store {
	const struct probes *probes;
	struct examined_file *files; /* the oldest first */
	unsigned int nr_builds;
	struct names notes; /* those that have been logged */
};

/* Whether the kernel looks for runtimes, and has no answer for this file. */
bool runtime_store_lacks(const struct runtime_store *store, const struct kw_file *file);

/* Logs a note on a runtime that cannot be walked. The verdict must not be VERDICT_LATER. */
void runtime_store_add(struct runtime_store *store, const struct kw_file *file,
		       const struct detection *detection);
void runtime_store_release(struct runtime_store *store);

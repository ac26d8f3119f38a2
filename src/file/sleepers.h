/*
 * Most threads sleep through most windows, and their rows then differ only in the window's times.
 * A recorder can leave those rows out, and the reader restores them from the window before.
 */
#pragma once

#include "data/profile/profile.h"
#include "model/snapshot.h"

/* The threads that slept through one window. A zeroed struct has none. */
struct sleepers {
	struct sleeper *table;
	struct names names;
	struct profile *profile; /* has their stacks; or NULL */
	uint64_t end_ns;
};

/*
 * Returns a copy of the window without the threads that also slept through the last one, and
 * remembers this one's. The caller frees it.
 */
struct snapshot *sleepers_omit(struct sleepers *last, const struct snapshot *window);

/* Undoes that, for a window that was read. Threads that cannot be restored count as a loss. */
void sleepers_restore(struct sleepers *last, struct snapshot *window);

/* Forgets the last window, so that the next depends on none. */
void sleepers_release(struct sleepers *sleepers);

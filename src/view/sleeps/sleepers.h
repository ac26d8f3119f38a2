/* Ranks tasks by what held them up, and pairs each with its sleeps. */
#pragma once

#include "data/sleeps/sleeps.h"
#include "view/view.h"

struct sleeper {
	struct row *task;
	struct row *sleeps; /* the idle ones last */
	size_t count;
	size_t nr_idle;
	uint64_t idle_ns;
};

/*
 * Sorts the tasks, and their sleeps into the same order. With `keys`, a task's sleeps are sorted by
 * those, and the tasks by their first sleep. The snapshot can no longer be merged or searched.
 */
void sleepers_sort(struct snapshot *snapshot, const struct columns *keys);

/* Lists a sorted snapshot's tasks. There is one for each of its task rows. To be freed. */
struct sleeper *sleepers_list(const struct snapshot *snapshot);

/* "5.00 s: running 2%, waiting for a CPU 0%, asleep 98%". To be freed. */
char *sleeper_split_text(const struct row *task);

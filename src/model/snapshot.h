/* Everything that was measured in one window. Sources fill snapshots, and views read them. */
#pragma once

#include "model/dimension.h"
#include "model/loss.h"
#include "model/measured.h"
#include "model/section_list.h"
#include "util/span.h"

#define MAX_LOST_FILES 4
#define DEFAULT_ROW_LIMIT 65536

struct filter;

/* A batch of a streamed section is a snapshot too. It has only that section, and no window. */
struct snapshot {
	const char *host;
	const char *boot;  /* identifies the host's monotonic clock; or NULL */
	uint64_t start_ns; /* monotonic */
	uint64_t end_ns;
	int64_t gaps_ns;       /* between merged windows; negative where they overlap */
	uint64_t wall_ns;      /* the wall clock at start_ns */
	struct instant *steps; /* each later time that the wall clock was set, in order */
	size_t nr_steps;

	struct measured measured;
	uint64_t lost[LOSSES];
	uint64_t lost_ns[LOSSES]; /* the time that each loss misplaced, if the source can tell */
	const char *lost_files[MAX_LOST_FILES]; /* the first paths in sort order; then NULL */
	const char *filtered[DIMENSIONS]; /* the filters that were applied, as text; or NULL */
	unsigned int by;		  /* the dimensions by which it is grouped; or 0 */
	uint64_t left_out_ns;	/* CPU time of the descendants of -p that the filter leaves out */
	uint64_t unrecorded_ns; /* the same, for the filter that a file was made with */
	bool several_hosts;	/* so each entry names its own host */
	bool is_summary;	/* it only closes a list of trace events */
	struct names names;	/* owns the strings above */

	/* Set only on the way into and out of a recording with --keep-size; see file/sleepers.h. */
	uint32_t intervals;
	uint32_t omitted_sleepers;

	/* Each is NULL until it has data. Generic code uses the array. */
	union {
		void *sections[SECTIONS];
		struct {
#define X(NAME, name) struct name *name;
			SECTION_LIST(X)
#undef X
		};
	};
};

struct snapshot_size {
	size_t entries; /* rows, stacks and trace events */
	size_t bytes;	/* an estimate */
};

/* The window, in window.c. */

/* The time that was measured. For several hosts, it is that of the longest. */
uint64_t snapshot_length(const struct snapshot *snapshot);

/* What the wall clock read at a monotonic time. */
uint64_t snapshot_wall_ns(const struct snapshot *snapshot, uint64_t monotonic_ns);

/* Records a reading of both clocks, unless it agrees with the readings before it. */
void snapshot_set_clock(struct snapshot *snapshot, struct instant reading);

/* By how much the wall clock jumped at one of the snapshot's steps. */
int64_t snapshot_step_ns(const struct snapshot *snapshot, const struct instant *step);

/* Keeps the path of a file that LOSS_FILES counts. NULL is ignored. */
void snapshot_name_lost_file(struct snapshot *snapshot, const char *path);

void snapshot_add_losses(struct snapshot *into, const struct snapshot *from);

/* Adds all but the sections. */
void snapshot_append_window(struct snapshot *into, const struct snapshot *from);

/* The sections, in snapshot.c. */

struct snapshot *snapshot_new(void);
void snapshot_free(struct snapshot *snapshot);

/* The mask of the sections that it measured. */
unsigned int snapshot_sections(const struct snapshot *snapshot);

/* The mask of the losses that affect any of these sections. */
uint64_t sections_losses(unsigned int sections);

struct snapshot_size snapshot_size(const struct snapshot *snapshot);

/* Leaves one entry for each key, in the order of the keys. */
void snapshot_coalesce(struct snapshot *snapshot);

/*
 * Adds a later window that is on the same clock, with only the sections in the mask. `into` may be
 * new. A key may then have several entries, until snapshot_coalesce().
 */
void snapshot_append(struct snapshot *into, const struct snapshot *from, unsigned int sections);

/* Appends every section, and coalesces. */
void snapshot_merge(struct snapshot *into, const struct snapshot *from);

struct snapshot *snapshot_copy(const struct snapshot *snapshot, unsigned int sections);

/* Drops what the filter does not allow, and records the filter in `filtered`. */
void snapshot_filter(struct snapshot *snapshot, const struct filter *filter);

/*
 * Sums the rows over every dimension that is not in `by`. A row to which none of the naming
 * dimensions applies keeps its name: with BY(PROCESS) alone, softirqs stay apart.
 */
void snapshot_group(struct snapshot *snapshot, unsigned int by);

/* Names the cgroups of tasks, say. That must not make two keys equal. */
void snapshot_update_tasks(struct snapshot *snapshot, task_updater *update, void *context);

/* The two steps before a window is merged with one of another host, or of another boot. */
void snapshot_set_host(struct snapshot *snapshot);
void snapshot_shift_clock(struct snapshot *snapshot, uint64_t shift_ns);

/* Memory, in compact.c. Neither function changes a total, and both count what they lose. */

/*
 * Keeps memory flat while tasks come and go. Call it after adding rows; it is cheap until a section
 * has `max_rows`. Then the smallest exited tasks lose their ids and are summed by name, or under
 * [overflow] if there are too many names. Last, it evicts down to its share of the memory budget.
 * The filter, which may be NULL, is applied first, so that unwanted tasks push out no wanted ones.
 */
void snapshot_compact(struct snapshot *snapshot, size_t max_rows, const struct filter *filter);

/*
 * The last resort for a snapshot of over `max_bytes`. The smallest rows lose their ids or queuers,
 * and the smallest stacks their callers. If that is not enough, they go under [overflow].
 */
void snapshot_evict(struct snapshot *snapshot, size_t max_bytes);

/* Eviction goes this far below a limit, so that it does not run again at once. */
static inline size_t eviction_target(size_t max_bytes)
{
	return max_bytes - max_bytes / 4;
}

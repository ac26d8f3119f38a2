/* What the page of an explanation keeps of some windows: their CPU split, rows and stacks. */
#pragma once

#include "data/cpus/cpus.h"
#include "view/page/row_table.h"
#include "view/page/stack_table.h"

struct bucket {
	uint64_t start_ns; /* on the monotonic clock of the first window */
	uint64_t end_ns;
	uint64_t wall_ns;   /* the wall clock at start_ns */
	uint64_t length_ns; /* without gaps */
	uint64_t parts[CPU_PARTS];
	uint64_t steal_ns;
	double peak_percent; /* of the CPUs' time that was not idle, in its busiest window */
	struct row_cells cells;
	struct flame_samples samples; /* the subset is 1 for the target's */
};

/* What all buckets share. */
struct bucket_store {
	struct row_table rows;
	struct stack_table stacks;
	const struct filter *target; /* NULL if there is none */
	bool has_processes;	     /* the target's get rows of their own */
	bool several_hosts;
};

/* The sleeps that outlasted their windows. A sleep counts whole, in the bucket where it ends. */
struct open_sleep;

/* The window's times are moved by `shift_ns`. Without `open`, it stands alone. */
void bucket_add(struct bucket_store *store, struct bucket *bucket, const struct snapshot *window,
		uint64_t shift_ns, struct open_sleep **open);

/* Takes over a later bucket. */
void bucket_merge(struct bucket *into, struct bucket *from);

void bucket_release(struct bucket_store *store, struct bucket *bucket);

/* Writes a JSON object with all but the samples. Times count from `origin_ns`. */
void bucket_write(FILE *out, const struct bucket *bucket, uint64_t origin_ns);

static inline bool bucket_store_is_target(const struct bucket_store *store, const struct task *task)
{
	return store->target && filter_allows_task(store->target, task);
}

/* In bucket_rows.c. */
void bucket_add_rows(struct bucket_store *store, struct bucket *bucket,
		     const struct snapshot *window, struct open_sleep **open);

/* Forgets those that no bucket has continued since that time, as after a gap in a file. */
void open_sleeps_expire(struct open_sleep **open, uint64_t before_ns);

/* The name of a process's rows in TABLE_PROCESSES. */
struct short_text bucket_process_key(const struct task_id *id);

/* Without sleeps, a wait counts whole in the window where it ends. */
uint64_t bucket_wait_ns(const struct snapshot *window, const struct row *task);

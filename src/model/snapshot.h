/* Everything that was measured in one window. Sources fill snapshots, and views read them. */
#pragma once

#include "model/blame.h"
#include "model/loss.h"
#include "model/missing.h"
#include "model/profile.h"
#include "model/row.h"
#include "util/names.h"
#include "util/span.h"

#include <stddef.h>

enum cpu_part {
	PART_TASK,
	PART_SOFTIRQ,
	PART_IRQ,
	PART_IDLE,
	CPU_PARTS,
};

extern const char *const cpu_part_names[CPU_PARTS];

struct cpu_time {
	int cpu;
	uint64_t parts[CPU_PARTS]; /* they add up to the window */
	uint64_t steal_ns;	   /* overlaps them */
	uint64_t stolen_ns;	   /* the part of the tasks' time that their rows leave out */
	uint64_t filtered_work_ns; /* CPU time of the work whose rows a filter dropped */

	/* Only where several hosts are merged. */
	const char *host;
	uint64_t length_ns;
};

/* What a snapshot has. Anything else is absent, which is not the same as zero. */
struct measured {
	unsigned int runtime; /* class bits; any of them brings the split of each CPU's time */
	unsigned int latency; /* class bits */
	unsigned int events;  /* class bits */
	uint64_t events_min_ns;
	bool steal;  /* of each CPU */
	bool stolen; /* from each task */
	bool cgroups;
	bool queuers;
	unsigned int missing; /* enum missing_input bits */
};

#define MAX_LOST_FILES 4

struct snapshot {
	const char *host;
	const char *boot;  /* tells one monotonic clock of a host from another; or NULL */
	uint64_t start_ns; /* monotonic */
	uint64_t end_ns;
	int64_t gaps_ns;       /* between merged windows; negative where they overlap */
	uint64_t wall_ns;      /* the wall clock at start_ns */
	struct instant *steps; /* in order: each time that it was set after that */
	size_t nr_steps;
	size_t steps_capacity;
	struct measured measured;
	uint64_t lost[LOSSES];
	uint64_t lost_ns[LOSSES]; /* the time that those misplaced, if the source can tell */
	const char *lost_files[MAX_LOST_FILES]; /* the first paths in order; then NULL */
	const char *filtered[DIMENSIONS];	/* how it has been filtered; each may be NULL */
	unsigned int by; /* enum group_key bits, if it was stored in groups */

	struct cpu_time *cpus; /* in order */
	size_t nr_cpus;
	size_t cpus_capacity;

	struct row *rows; /* a key may have several until snapshot_coalesce() */
	size_t nr_rows;
	size_t rows_capacity;
	uint64_t next_order;

	/* For snapshot_compact(). */
	size_t compact_at;
	size_t bounded_rows;
	uint64_t folded_ns;

	struct profile *profile; /* or NULL */
	struct blame *blame;	 /* or NULL */

	struct names names;
};

/* Adds the classes and keys of `from`. */
void measured_add(struct measured *into, const struct measured *from);

bool measured_is_missing(const struct measured *measured, enum missing_input input);

/* Whether the threads of interrupts stand among the IRQs, for want of rows for tasks. */
bool measured_shows_irq_threads(const struct measured *measured);

/* A part that is absent is within the others: all of task and idle time is then the tasks'. */
bool measured_has_part(const struct measured *measured, enum cpu_part part);

struct snapshot *snapshot_new(void);
void snapshot_free(struct snapshot *snapshot);

/* The time that was measured. Of several hosts, the longest. */
uint64_t snapshot_length(const struct snapshot *snapshot);
uint64_t snapshot_cpu_length(const struct snapshot *snapshot, const struct cpu_time *cpu);

/* The same for one host, which may be NULL. */
uint64_t snapshot_host_length(const struct snapshot *snapshot, const char *host);

/* The wall clock as it read then. */
uint64_t snapshot_wall_ns(const struct snapshot *snapshot, uint64_t monotonic_ns);

/* Notes a reading of both clocks. Nothing is kept of one that agrees with those before it. */
void snapshot_set_clock(struct snapshot *snapshot, struct instant reading);

/* By how much the wall clock was set at a step. */
int64_t snapshot_step_ns(const struct snapshot *snapshot, const struct instant *step);

/* Keeps the path of a file that LOSS_FILES counts. NULL is ignored. */
void snapshot_name_lost_file(struct snapshot *snapshot, const char *path);

void snapshot_add_losses(struct snapshot *into, const struct snapshot *from);

/* Adds the CPU if it is not there. `host` is NULL unless there are several. */
struct cpu_time *snapshot_cpu(struct snapshot *snapshot, const char *host, int cpu);

/* One part, summed over the CPUs. */
uint64_t snapshot_part(const struct snapshot *snapshot, enum cpu_part part);

/* The four parts, summed over the CPUs. */
uint64_t snapshot_cpu_time(const struct snapshot *snapshot);

/* With those of its blame. */
size_t snapshot_all_rows(const struct snapshot *snapshot);

/* Copies the row's strings, and takes over its stats. */
void snapshot_add_row(struct snapshot *snapshot, const struct row *row);

/* Adds a row for all the tasks of a CPU, after the rows of its work. `name` may be NULL. */
void snapshot_add_tasks_of_cpu(struct snapshot *snapshot, const struct cpu_time *time,
			       const char *name);

/* Moves the rows' strings to a new pool, which drops those that no row uses any more. */
void snapshot_prune_names(struct snapshot *snapshot);

/* Leaves one row for each key, in the order of the keys. */
void snapshot_coalesce(struct snapshot *snapshot);

/* Drops the rows for which `keep` is false. */
void snapshot_keep_rows(struct snapshot *snapshot, bool (*keep)(const struct row *, const void *),
			const void *context);

/* Adds a window that is on the same clock, and leaves the rows unsorted. `into` may be new. */
void snapshot_append(struct snapshot *into, const struct snapshot *from);

struct snapshot *snapshot_copy(const struct snapshot *snapshot);

/* Appends the next window, with one row for each key. */
void snapshot_merge(struct snapshot *into, const struct snapshot *from);

/* Loads and attaches the BPF programs, and maps their tables into this process. */
#pragma once

#include "live/loader/hooks.h"
#include "live/settings.h"
#include "model/source.h"
#include "shared/cgroup_table.h"
#include "shared/pairs.h"
#include "shared/runtimes.h"
#include "shared/sleeps.h"

#include <stdio.h>

/* The kernel writes the tables at any time. */
struct probes {
	const struct live_settings *settings;
	struct kwork *skel;
	struct hooks hooks;
	struct kw_config config;
	struct kw_cpu *cpus;
	struct kw_label *labels;
	__u64 *row_index;
	__u64 *free_rows;
	struct kw_enqueue_set *enqueue_sets;
	struct kw_series *runtimes;
	struct kw_series *latencies;
	struct kw_task *tasks;
	struct kw_task_hist *hists;
	__u64 *stolen_times;
	struct kw_sampler *samplers;
	struct kw_generation *generations; /* each of generation_bytes() */
	__u64 *stack_index;
	struct kw_blamer *blamers;
	struct kw_victim *victims;
	struct kw_pair *pairs;
	__u64 *used_pairs;
	struct kw_sleeper *sleepers;
	struct kw_sleep_sum *sleep_sums;
	__u64 *used_sums;
	struct kw_cgroup *cgroups;
	struct kw_runtime_build *runtime_builds;
	struct kw_sent_sites *sent_sites;
	struct identities
		*identities;  /* what the tables' ids stand for; see identity/identities.h */
	uint64_t spare_bytes; /* memory that is left once everything is loaded */
};

/*
 * The first loads the programs and attaches those that track the targets, and the second attaches
 * the rest. On failure, each logs the cause and returns a negative errno. Call probes_close()
 * anyway.
 */
int probes_open(struct probes *probes, const struct query *query);
int probes_attach(struct probes *probes);

/* Starts a pass of an iterator over the tasks of our PID namespace. Returns NULL on failure. */
FILE *probes_iterate(const struct bpf_program *program);

/* Interrupts a CPU, to make its ledger point to the task that is running there. */
void probes_sync_cpu(const struct probes *probes, unsigned int cpu);

/* Gives KW_STALE_TEXT to the row of each IRQ handler whose name has changed. */
void probes_check_labels(const struct probes *probes);

/* Whether the slot's waits are tracked. Blame tracks only those of its victims. */
bool probes_tracks_waits(const struct probes *probes, unsigned int slot);

/* How many times a CPU has gone offline or come online. */
uint64_t probes_cpu_changes(const struct probes *probes);

/* Counts the fixed rows, and those that have ever been taken from the pool. */
unsigned int probes_rows_in_use(const struct probes *probes);
unsigned int probes_free_rows(const struct probes *probes);

/* Clears a row that nothing refers to, and returns it to the pool. */
void probes_give_row(const struct probes *probes, unsigned int row);

/* Moves the writers to a table's other generation. Returns the old one, once all have left it. */
unsigned int probes_flip(const struct probes *probes, enum kw_flipped_table table);

/* Returns "NAME+0xOFFSET/0xSIZE [MODULE]", or the bare address. Valid until the next call. */
const char *probes_name_address(const struct probes *probes, uint64_t address);

void probes_close(struct probes *probes);

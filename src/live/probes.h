/* The BPF programs while they are loaded, and their tables mapped into this process. */
#pragma once

#include "model/source.h"
#include "tables.h"

struct kwork;

/* The kernel writes the tables at any time. */
struct probes {
	struct kwork *skel;
	struct kw_config config;
	struct kw_cpu *cpus;
	struct kw_label *labels;
	struct kw_series *runtimes;
	struct kw_series *latencies;
	struct kw_task *tasks;
	struct kw_task_hist *hists;
};

/* Loads and attaches. Logs the cause and returns a negative errno on failure; close it even so. */
int probes_open(struct probes *probes, const struct request *request);

/* Interrupts a CPU to have its ledger name the task that is running there. */
void probes_sync_cpu(const struct probes *probes, unsigned int cpu);

/* The fixed rows, and those taken from the pool so far. */
unsigned int probes_rows_in_use(const struct probes *probes);

int probes_cgroup_map(const struct probes *probes);

/* The tables stay readable. */
void probes_detach(struct probes *probes);
void probes_close(struct probes *probes);

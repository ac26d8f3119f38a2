/* Adds up windows as Prometheus's counters and histograms, with a cap on the number of series. */
#pragma once

#include "model/snapshot.h"

#include <stdio.h>

/* The series of a removed cgroup are evicted after this long, if another cgroup needs the room. */
#define METRICS_KEEP_NS (10 * 60 * NS_PER_S)

struct metrics_options {
	bool per_cpu;
	size_t max_names; /* of handlers and work functions */
	size_t max_cgroups;
	size_t max_pairs;
	bool (*cgroup_exists)(const char *path);
};

struct metrics;

struct metrics *metrics_new(const struct metrics_options *options);

/* Regroups the window's rows in place. */
void metrics_add(struct metrics *metrics, struct snapshot *window);

void metrics_print(const struct metrics *metrics, FILE *out);
void metrics_free(struct metrics *metrics);

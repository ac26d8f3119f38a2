/* The records in which perf events tell of mappings, forks, execs, exits and BPF programs. */
#pragma once

#include "symbols/spaces.h"

#include <linux/perf_event.h>

struct mapping_record {
	int pid;
	struct mapping mapping; /* with no object */
	struct file_id id;
	const char *name; /* in the record */
};

/* Of either version. */
struct mapping_record record_mapping(const struct perf_event_header *record, uint64_t time_ns);

/* Whether it tells of the end of a BPF program. */
bool record_is_unloading(const struct perf_event_header *record);

/* Passes over other records. */
void record_apply(struct spaces *spaces, const struct perf_event_header *record, uint64_t time_ns);

/*
 * For a record that is still to be applied. If it is the end of a BPF program that was loaded
 * before the records began, maps that program now, while its samples are yet to be placed.
 */
void record_foresee(struct spaces *spaces, const struct perf_event_header *record);

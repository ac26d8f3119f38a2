/* Applies perf's sideband records: mappings, forks, execs, exits and BPF programs. */
#pragma once

#include "symbols/spaces.h"

#include <linux/perf_event.h>

struct mapping_record {
	int pid;
	struct mapping mapping; /* with no object */
	struct file_id id;
	const char *name; /* points into the record */
};

/* Parses a PERF_RECORD_MMAP or PERF_RECORD_MMAP2. */
struct mapping_record record_mapping(const struct perf_event_header *record, uint64_t time_ns);

/* Whether the record is the unloading of a BPF program. */
bool record_is_unloading(const struct perf_event_header *record);

/* Ignores records of other types. */
void record_apply(struct spaces *spaces, const struct perf_event_header *record, uint64_t time_ns);

/*
 * Looks ahead at a record that is not yet applied. If it unloads a BPF program that was loaded
 * before the records began, maps that program now, so that its earlier samples can be symbolized.
 */
void record_look_ahead(struct spaces *spaces, const struct perf_event_header *record);

/* Generated data for every section, from the seeded random numbers. */
#pragma once

#include "unit.h"

/* A section that lacks either function does not compile. */
struct section_sample {
	void (*add_entry)(struct snapshot *snapshot);
	uint64_t (*total)(const struct snapshot *snapshot); /* which no operation may change */
};

extern const struct section_sample section_samples[SECTIONS];

struct stats *any_stats(uint64_t start_ns);
struct stats *any_waits(uint64_t start_ns);
struct row any_task(void);

/* One second long, with no data. It has measured all that a window can. */
struct snapshot *empty_window(uint64_t second);

/* With up to `max_rows` entries in each section that is not streamed. */
struct snapshot *any_window(uint64_t second, size_t max_rows);

/* The streamed sections' lines follow the window's. It frees the snapshot. */
char *as_json(struct snapshot *snapshot);

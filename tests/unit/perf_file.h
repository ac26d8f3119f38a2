/* Writes a perf.data in pipe format, for tests. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>

enum point {
	IRQ_ENTRY = 1,
	IRQ_EXIT,
	SOFTIRQ_RAISE,
	SOFTIRQ_ENTRY,
	SOFTIRQ_EXIT,
	WORK_QUEUE,
	WORK_START,
	WORK_END,
	SWITCH,
	WAKING,
	MIGRATE,
	POINTS,
};

enum recorder {
	BY_PERF,
	BY_SIMPLEPERF,
	BY_CHROME_OS, /* ChromeOS's perf 3.x */
	RECORDERS,
};

struct perf_file {
	FILE *out;
	char *bytes;
	size_t size;
};

/* The fields are those of enum field_use. */
struct traced {
	uint64_t time;
	int cpu;
	int current;
	enum point point;
	uint64_t subject;
	uint64_t value;
	int next;
	const char *name;
	uint8_t flags;
};

/* Declares every tracepoint, with field offsets that no real kernel has. */
void perf_file_begin_by(struct perf_file *file, enum recorder recorder);
void perf_file_begin(struct perf_file *file);
void perf_file_trace(struct perf_file *file, struct traced event);

/* Adds an event. Its samples begin with the id and the time. */
void perf_file_event(struct perf_file *file, uint64_t id, struct perf_event_attr attr);

/* Writes a record that ends in a sample_id. */
void perf_file_sideband(struct perf_file *file, uint32_t type, uint16_t misc, const void *body,
			size_t size, uint64_t time);
void perf_file_record(struct perf_file *file, uint32_t type, const void *body, size_t size);

/* Makes `bytes` and `size` valid. The caller frees `bytes`. */
void perf_file_end(struct perf_file *file);

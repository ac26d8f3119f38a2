/* Writes a perf.data in pipe format, with events whose answers a test knows. */
#pragma once

#include <stdint.h>
#include <stdio.h>

enum point {
	IRQ_ENTRY = 1,
	IRQ_EXIT,
	SOFTIRQ_RAISE,
	SOFTIRQ_ENTRY,
	SOFTIRQ_EXIT,
	WORK_ACTIVATE,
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
	BY_CHROME_OS, /* its perf 3.x */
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
};

/* With every tracepoint. Their fields are not where any kernel has them. */
void perf_file_begin_by(struct perf_file *file, enum recorder recorder);
void perf_file_begin(struct perf_file *file);
void perf_file_trace(struct perf_file *file, struct traced event);

/* A record with the fields that end every one but a sample. */
void perf_file_sideband(struct perf_file *file, uint32_t type, uint16_t misc, const void *body,
			size_t size, uint64_t time);
void perf_file_record(struct perf_file *file, uint32_t type, const void *body, size_t size);

/* Then `bytes` and `size` are whole, and the caller frees the first. */
void perf_file_end(struct perf_file *file);

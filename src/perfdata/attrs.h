/* The events that a perf.data was recorded with, and the fields of their records. */
#pragma once

#include "model/perf_event.h"
#include "perfdata/stream.h"

/* Offsets of a sample's fixed-size fields from the start of the record; 0 if a field is absent. */
struct offsets {
	uint16_t id;
	uint16_t ip;
	uint16_t task;
	uint16_t time;
	uint16_t cpu;
	uint16_t period;
	uint16_t end;
};

struct attr {
	struct perf_event_attr perf;
	struct offsets offsets;
	char name[EVENT_NAME_SIZE]; /* empty if the file has none */
	size_t leader;		    /* index of its group leader */

	const struct tracepoint *tracepoint; /* NULL unless its samples are paired */
	size_t column; /* 1 + its column in a profile, which it may share; or 0 */
};

struct attrs {
	struct attr **at;
	size_t count;
	uint16_t id_offset;  /* in every sample; 0 if all count as the first event's */
	uint64_t first_time; /* HEADER_SAMPLE_TIME; or both 0 */
	uint64_t last_time;
	struct attr_id *ids;
	struct reading *readings;
	struct cached_id {
		uint64_t id;
		struct attr *attr;
	} by_low_bits[1024]; /* a cache; ids are consecutive, so it rarely misses */
};

/* A field that the event does not have is 0, or -1 for ids. Pointers are into the record. */
struct sample {
	const struct attr *attr;
	uint64_t ip;
	uint64_t time;
	uint64_t period;
	uint64_t cgroup;
	int pid;
	int tid;
	int cpu;
	uint16_t mode;	     /* PERF_RECORD_MISC_KERNEL and its like */
	struct bytes counts; /* see sample_next_count() */
	struct bytes chain;  /* addresses, leaf first */
	struct bytes raw;
	struct bytes user_registers; /* of a 64-bit task only */
	struct bytes user_stack;
	bool has_user_mode; /* it has user registers of any kind */
};

/* `attr` is a struct perf_event_attr of any version, and `ids` its array of ids. */
void attrs_add(struct attrs *attrs, struct bytes attr, struct bytes ids);

/* Returns NULL if the id is unknown. */
struct attr *attrs_find(const struct attrs *attrs, uint64_t id);

/* Notes that the descriptor was opened on a CPU, and not on a task. */
void attrs_mark_cpu_wide(struct attrs *attrs, uint64_t id);

/* The time of the sums that `perf record --off-cpu` appends to its file. */
#define TIME_AT_END (UINT64_MAX - 1)

/* When and where the kernel wrote a record. */
struct stamp {
	uint64_t time; /* 0 if it has none, like those that perf synthesizes at its start */
	int cpu;       /* or -1 */
};

struct stamp attrs_stamp(const struct attrs *attrs, const struct record *record);

/* Whether the times are on the monotonic clock, and not on perf's own. */
bool attrs_are_monotonic(const struct attrs *attrs);

/* Whether the kernel walked any user stacks, which it does by frame pointer. */
bool attrs_have_user_chains(const struct attrs *attrs);

/* Returns false for an invalid record, but still sets `attr`, to NULL if the event is unknown. */
bool attrs_read_sample(const struct attrs *attrs, const struct record *record,
		       struct sample *sample);
void attrs_release(struct attrs *attrs);

/*
 * A sample with PERF_SAMPLE_READ holds its group's counters. Returns the next event whose counter
 * has advanced, and sets the sample's period to the increase; NULL at the end. Samples must come in
 * time order.
 */
const struct attr *sample_next_count(struct attrs *attrs, struct sample *sample);

/* perf adds the dummy event only to get sideband records. */
bool attr_is_dummy(const struct attr *attr);

/* The event of `perf record --off-cpu`, whose samples use their fields differently. */
bool attr_is_off_cpu(const struct attr *attr);

/* Whether its samples have call chains. */
bool attr_has_chains(const struct attr *attr);

/* The events that a perf.data was recorded with, and the fields of their records. */
#pragma once

#include "model/perf_event.h"
#include "perfdata/stream.h"

struct tracepoint;

/* Where a sample's fields of fixed size are, from its header on. 0 for one that it has not. */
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
	size_t leader;		    /* index of the first of its group */

	const struct tracepoint *tracepoint; /* if its samples are paired */
	size_t column; /* 1 + its place in a profile, which it may share; or 0 */
};

/* One of an event's descriptors. */
struct attr_id;
struct reading;

struct attrs {
	struct attr **at;
	size_t count;
	size_t capacity;
	uint64_t first_time; /* of its samples, as the file states them; or both 0 */
	uint64_t last_time;
	struct attr_id *ids;
	struct reading *readings;
	struct attr_id *by_low_bits[1024]; /* ids come in a row, so nearly all are here */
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
};

/* `attr` is of the size that it states, or shorter. `ids` has the ids of its descriptors. */
void attrs_add(struct attrs *attrs, struct bytes attr, struct bytes ids);

/* Or NULL. */
struct attr *attrs_find(const struct attrs *attrs, uint64_t id);

/* Notes that the descriptor was opened on a CPU, and not on a task. */
void attrs_mark_cpu_wide(struct attrs *attrs, uint64_t id);

/* Of a record of the kernel's. 0 if it has none, as those that perf makes up before it starts. */
uint64_t attrs_time(const struct attrs *attrs, const struct record *record);

/* -1 if it has none. */
int attrs_cpu(const struct attrs *attrs, const struct record *record);

/* Returns false if the record makes no sense. Even so it sets `attr`, to NULL if that is unknown.
 */
bool attrs_read_sample(const struct attrs *attrs, const struct record *record,
		       struct sample *sample);
void attrs_release(struct attrs *attrs);

/*
 * A sample may hold the counters of its group, and then stands for what each has gained. Gives the
 * next such event and sets the sample's period; NULL at the end. Samples must come in order.
 */
const struct attr *sample_next_count(struct attrs *attrs, struct sample *sample);

/* perf adds it only for the records of mappings and tasks. */
bool attr_is_dummy(const struct attr *attr);

/* The event of `perf record --off-cpu`, whose samples' fields do not mean what others' do. */
bool attr_is_off_cpu(const struct attr *attr);

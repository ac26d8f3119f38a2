/* The perf events that a profile samples. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_PERF_EVENTS 16
#define EVENT_NAME_SIZE 64
#define MAX_PRECISE 3

/* Clocks that no counter drives. The first has perf's name. */
#define EVENT_OFF_CPU "offcpu-time"
#define EVENT_WALL "wall-time"

struct perf_event {
	char name[EVENT_NAME_SIZE]; /* as it was typed */
	uint32_t type;		    /* as in perf_event_attr */
	uint64_t config;
	uint64_t period;    /* events between samples; nanoseconds for a clock */
	uint64_t frequency; /* samples a second, if the period is 0 */
	uint8_t leader;	    /* index of its group's leader; its own if it is in no group */
	uint8_t precise;    /* as precise_ip */
	bool most_precise;  /* `precise` is to be as high as the machine allows */
	bool no_user;
	bool no_kernel;
	bool misses_irqs; /* its interrupt is no NMI, so it cannot sample a hard IRQ */
};

struct perf_events {
	struct perf_event at[MAX_PERF_EVENTS];
	size_t count;
};

struct generic_event {
	const char *name;
	const char *alias;
	uint32_t type;
	uint64_t config;
};

/* The last entry has no name. */
extern const struct generic_event generic_events[];

bool perf_event_is_clock(const struct perf_event *event);

/* Returns an EVENT_OFF_CPU. */
struct perf_event perf_event_off_cpu(void);

/* Whether it is one of those two, whose samples each have a weight of their own. */
bool perf_event_has_sleeps(const struct perf_event *event);

/* Whether it needs one of the CPU's counters. */
bool perf_event_is_hardware(const struct perf_event *event);

/* A tracepoint's name is SYSTEM:NAME, and then any modifiers. */
bool perf_event_is_tracepoint(const struct perf_event *event);

/* Whether it is the tracepoint at the entry or the exit of one system call. */
bool perf_event_is_system_call(const struct perf_event *event);

/* "cpu_core/cycles/P" is the PMU "cpu_core" and "cycles:P". */
struct perf_event_name {
	char pmu[EVENT_NAME_SIZE]; /* empty if the name has none */
	char rest[EVENT_NAME_SIZE];
};

struct perf_event_name perf_event_name_split(const char *name);

/* Whether two event names count the same thing. */
bool perf_event_names_match(const char *a, const char *b);

/* Their names, in a form that is equal for events that count the same. To be freed. */
char *perf_events_text(const struct perf_events *events);

/* The size of the group that the event at `first` leads. */
size_t perf_events_group_size(const struct perf_events *events, size_t first);

/* The tracepoints that kwork pairs, and the offsets of their fields, from their format files. */
#pragma once

#include "perfdata/field.h"

enum role {
	ROLE_IRQ_ENTRY,
	ROLE_IRQ_EXIT,
	ROLE_VECTOR_ENTRY,
	ROLE_VECTOR_EXIT,
	ROLE_SOFTIRQ_RAISE,
	ROLE_SOFTIRQ_ENTRY,
	ROLE_SOFTIRQ_EXIT,
	ROLE_WORK_QUEUE,
	ROLE_WORK_ACTIVATE,
	ROLE_WORK_START,
	ROLE_WORK_END,
	ROLE_SWITCH,
	ROLE_WAKING,
	ROLE_WAKEUP,
	ROLE_WAKEUP_NEW,
	ROLE_MIGRATE,
};

#define ROLE_BIT(role) (1U << (role))
#define MAX_TRACEPOINTS 40

/* What a field is for. Each tracepoint has the first two, and some of the others. */
enum field_use {
	FIELD_CURRENT, /* the running task */
	FIELD_SUBJECT, /* the IRQ, vector, work item or task; of a switch, the task that leaves */
	FIELD_NAME,    /* of the subject; of a work item, its queue */
	FIELD_VALUE,   /* the handler's result, the function, the task's state or its new CPU */
	FIELD_NEXT,
	FIELD_NEXT_NAME,
	FIELD_USES,
};

struct tracepoint {
	const char *system;
	const char *name;
	const char *vector; /* the name of an x86 system vector; or NULL */
	enum role role;
	uint64_t id;
	bool parsed; /* its format has been seen, even if that was unusable */
	bool taken;  /* by an event of the file */
	struct field fields[FIELD_USES];
};

/* One entry for each tracepoint that kwork knows. Those that the file lacks have no name. */
struct tracepoints {
	struct tracepoint at[MAX_TRACEPOINTS];
	size_t usable; /* how many have a name */
};

/* Reads the formats from perf's tracing data. */
void tracepoints_read(struct tracepoints *tracepoints, struct bytes data);

/* Reads the formats from the running kernel, which needs root. */
void tracepoints_read_running(struct tracepoints *tracepoints);

/* Returns NULL if no known tracepoint has this id. */
struct tracepoint *tracepoints_find(struct tracepoints *tracepoints, uint64_t id);

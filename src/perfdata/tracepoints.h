/* The tracepoints that kwork pairs, and how to read their fields, from their format files. */
#pragma once

#include "util/bytes.h"
#include "util/mem.h"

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
#define FIELD_TEXT_SIZE 128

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

struct field {
	uint32_t offset;
	uint32_t size;
	bool dynamic;  /* __data_loc or __rel_loc */
	bool relative; /* __rel_loc: the offset counts from the field's end */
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
	struct field flags; /* common_flags, a byte that says whether it fired in an interrupt */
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

/* An absent field reads as 0 or "". One that lies outside the raw data sets its `overrun`. */
static inline struct bytes field_part(struct bytes *raw, uint64_t offset, uint64_t size)
{
	struct bytes rest = *raw;

	bytes_take(&rest, offset);
	rest = bytes_part(&rest, size);
	raw->overrun |= rest.overrun;
	return rest;
}

static inline __attribute__((always_inline)) uint64_t field_number(const struct field *field,
								   struct bytes *raw)
{
	struct bytes value;

	if (!field->size)
		return 0;
	value = field_part(raw, field->offset, field->size);
	return field->size == sizeof(uint64_t) ? bytes_u64(&value) : bytes_u32(&value);
}

/* A dynamic field has the offset in its low half and the length in its high half. */
static inline __attribute__((always_inline)) const char *
field_text(const struct field *field, struct bytes *raw, char text[FIELD_TEXT_SIZE])
{
	struct bytes value;
	size_t length;

	if (!field->size)
		return "";
	value = field_part(raw, field->offset, field->size);
	if (field->dynamic) {
		uint32_t place = bytes_u32(&value);
		uint64_t base = field->relative ? (uint64_t)field->offset + field->size : 0;

		value = field_part(raw, base + (place & UINT16_MAX), place >> 16);
	}
	length = MIN(value.left, FIELD_TEXT_SIZE - 1);
	bytes_copy(&value, text, length);
	text[length] = '\0';
	return text;
}

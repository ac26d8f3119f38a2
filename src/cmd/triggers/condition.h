/* A condition of --save-on: [NAME:]QUANTITY>THRESHOLD. */
#pragma once

#include "model/query.h"

enum quantity {
	QUANTITY_WAIT,
	QUANTITY_SLEEP,
	QUANTITY_RUN,
	QUANTITY_RUNTIME,
	QUANTITY_LATENCY,
	QUANTITY_PRESSURE,
};

struct condition {
	const char *text; /* as typed */
	enum quantity quantity;
	unsigned int classes; /* a mask: whose rows it tests */
	char *name;	      /* a glob for tasks or handlers, or a resource of PSI; or NULL */
	uint64_t threshold_ns;
	double threshold_percent; /* for pressure */
};

/* Exits on a usage error. The caller frees `name`. */
struct condition condition_parse(const char *text);

const char *quantity_name(enum quantity quantity);

/* Whether the row has the condition's class, and its name or that of its process matches. */
bool condition_applies_to(const struct condition *condition, const struct row *row);

/* Adds to a recording's query what it takes to test the condition, and to explain the event. */
void condition_widen_query(const struct condition *condition, struct query *query);

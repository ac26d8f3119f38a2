/* Chooses the rows of a diff that people see, by their weight in time. */
#pragma once

#include "model/diff.h"

struct chosen {
	const struct changes *table;
	const struct change *change;
};

struct choice {
	struct chosen *rows; /* to be freed */
	size_t count;
};

/* The rows that open the report, the largest first. A diff of one table needs none. */
struct choice choice_of_lead(const struct diff *diff);

/* The rows that the tables show by default. */
struct choice choice_of_rows(const struct diff *diff);

bool choice_has(const struct choice *choice, const struct change *change);

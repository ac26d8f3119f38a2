/* A Prometheus metric family: its series, whose values only grow, and their text format. */
#pragma once

#include "model/stats.h"

#include <stdio.h>

#define MAX_LABELS 4

struct family {
	const char *name;
	const char *help;
	const char *labels[MAX_LABELS];
	bool is_histogram;
	bool is_info; /* a gauge that is always 1 */
	struct series *all;
};

/* One value for each of the family's labels. A NULL value ends the list. */
struct label_values {
	const char *at[MAX_LABELS];
};

bool family_has(const struct family *family, struct label_values values);
size_t family_size(const struct family *family);

/* family_add() is for a counter, and family_observe() for a histogram. `durations` may be NULL. */
void family_add(struct family *family, struct label_values values, double amount);
void family_observe(struct family *family, struct label_values values,
		    const struct stats *durations);

/* Drops each series in which a label has this value. */
void family_drop(struct family *family, const char *value);

void family_print(const struct family *family, FILE *out);
void family_release(struct family *family);

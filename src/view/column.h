/* The one table of columns, which drives the text tables, CSV, sorting and --fields. */
#pragma once

#include "data/blame/blame.h"
#include "data/totals.h"

enum report {
	REPORT_TOP,
	REPORT_RUNTIME,
	REPORT_LATENCY,
	REPORT_BLAME,	/* its rows are one victim's culprits */
	REPORT_PROFILE, /* this and the next two have rows and columns of their own */
	REPORT_TIMEHIST,
	REPORT_DIFF,
	REPORTS,
};

enum unit {
	UNIT_TIME,   /* nanoseconds */
	UNIT_SHARE,  /* nanoseconds, shown as a percentage of the page's whole */
	UNIT_MOMENT, /* on the monotonic clock */
	UNIT_COUNT,
	UNIT_ID,
	UNIT_TEXT,
};

struct cell {
	bool present;
	uint64_t number;
	const char *text;
};

struct column {
	const char *key;   /* for --sort and --fields */
	const char *alias; /* perf's word, or another that people try */
	const char *title;
	const char *csv;
	enum unit unit;
	struct cell (*get)(const struct row *row, enum report report);
	unsigned int reports;	/* a mask of the reports that have it */
	unsigned int dimension; /* the BY() bit that rows must keep for it to have a value; or 0 */
};

#define MAX_COLUMNS 40

struct columns {
	const struct column *at[MAX_COLUMNS];
	size_t count;
};

/* Every column that the report has, in the order of a CSV line. */
struct columns columns_all(enum report report);

/* By key, alias, title or CSV name, in any letter case. NULL if the report has no such column. */
const struct column *column_find(const char *word, enum report report);

/* Unless it is there already. */
void columns_add(struct columns *columns, const struct column *column);

/* From keys parted by spaces, all of which the report must have. */
struct columns columns_named(const char *keys, enum report report);

bool report_is_of_waits(enum report report);

/* The durations that a report is about. NULL if the row has none. */
const struct stats *report_stats(const struct row *row, enum report report);

/* The row with the longest single duration of that kind, or NULL. */
const struct row *report_longest_row(const struct snapshot *snapshot, enum report report);

/* The time by which a report ranks its rows, and which it adds up. */
uint64_t report_time(const struct row *row, enum report report);

/* That, or its total runtime if it has no self time. */
uint64_t row_weight(const struct row *row, enum report report);

/* Amounts go from high to low, and ids and text from low to high. Each element starts with a row.
 */
void rows_sort(void *rows, size_t count, size_t size, const struct columns *keys,
	       enum report report);

/* Sorts the victims, and the culprits of each. */
void blame_sort(struct blame *blame, const struct columns *keys, enum report report);

/* The one table of columns, which drives the text tables, CSV, sorting and --fields. */
#pragma once

#include "data/blame/blame.h"
#include "data/totals.h"

enum report {
	REPORT_TOP,
	REPORT_RUNTIME,
	REPORT_LATENCY,
	REPORT_BLAME,	/* its rows are one victim's culprits */
	REPORT_OFFCPU,	/* its rows are one task's sleeps */
	REPORT_PROFILE, /* this and those below do not use the table of columns */
	REPORT_TIMEHIST,
	REPORT_DIFF,
	REPORT_WHY,
	REPORTS,
};

enum unit {
	UNIT_TIME,	/* nanoseconds */
	UNIT_SHARE,	/* nanoseconds, shown as a percentage of page_whole() */
	UNIT_TIMESTAMP, /* a monotonic timestamp */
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
	const char *alias; /* perf's name for it, or another likely one */
	const char *title;
	const char *csv;
	enum unit unit;
	struct cell (*get)(const struct row *row, enum report report);
	unsigned int reports;	/* a mask of the reports that have it */
	unsigned int dimension; /* the BY() bit that rows must keep for it to have a value; or 0 */
};

#define MAX_COLUMNS 48

struct columns {
	const struct column *at[MAX_COLUMNS];
	size_t count;
};

/* Every column that the report has, in the order of a CSV line. */
struct columns columns_all(enum report report);

/* By key, alias, title or CSV name, in any letter case. NULL if the report has no such column. */
const struct column *column_find(const char *word, enum report report);

/* A table for people gives the waker its id or its class, in the same cell. */
bool column_is_waker(const struct column *column);

/* Does nothing if the list has the column already. */
void columns_add(struct columns *columns, const struct column *column);

/* `keys` is separated by spaces. The report must have every one. */
struct columns columns_named(const char *keys, enum report report);

/* Whether a row's `latency` has what the report adds up. That goes for sleeps too. */
bool report_is_of_waits(enum report report);

/* The row's latencies or runtimes, whichever the report shows. NULL if it has none. */
const struct stats *report_stats(const struct row *row, enum report report);

/* The row with the longest single duration of that kind, or NULL. */
const struct row *report_longest_row(const struct snapshot *snapshot, enum report report);

/* The time that the report adds up: the row's waits, or its self time. */
uint64_t report_time(const struct row *row, enum report report);

/* The default sort key: report_time(), or the total runtime of a row with no self time. */
uint64_t row_weight(const struct row *row, enum report report);

/* Amounts descend; ids and text ascend. Each element must start with a struct row. */
void rows_sort(void *rows, size_t count, size_t size, const struct columns *keys,
	       enum report report);

int rows_compare(const struct row *a, const struct row *b, const struct columns *keys,
		 enum report report);

/* Sorts the victims, and the culprits of each. */
void blame_sort(struct blame *blame, const struct columns *keys, enum report report);

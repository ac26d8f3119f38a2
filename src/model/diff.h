/* What changed between two snapshots. Each section that both measured adds its tables. */
#pragma once

#include "model/perf_event.h"
#include "model/rows.h"

#define MAX_CHANGE_TABLES (3 * SECTIONS)

enum side {
	SIDE_BEFORE,
	SIDE_AFTER,
	SIDES,
};

struct change_kind {
	const char *key; /* in JSON and CSV */
	int rank;	 /* tables with a lower rank come first */
	const char *heading;
	const char *title;     /* of the column of names */
	const char *of_key;    /* in JSON, for a change's `of` */
	const char *of_joint;  /* in a table, between a change's name and its `of` */
	const char *label;     /* of its rows among those of other tables; NULL to keep them out */
	unsigned int permille; /* set for a percentile, which is neither scaled nor added up */
};

/* The strings belong to the snapshots, and all but the name may be NULL. */
struct change {
	const char *class;
	const char *name;
	const char *of;		/* a function's file, or a culprit's victim */
	bool is_idle;		/* so it is not part of the total */
	bool is_indirect;	/* a wait for a timer or for another task, so seldom a cause */
	bool grows_with_window; /* a longer window has more of it, whatever the job did */
	uint64_t waits;		/* behind a percentile, on both sides together */
	uint64_t weight;	/* how much it matters, in the table's unit; see weight_of() */
	uint64_t values[SIDES];
	bool present[SIDES];
};

struct changes {
	const struct change_kind *kind;
	const char *event; /* that was sampled; or NULL */
	bool is_time;	   /* if not, the values count `event` */
	struct change *at; /* the largest change first */
	size_t count;
	struct change total;
};

/* The sampled events of one side that are not compared. */
struct left_out {
	const char *names[MAX_PERF_EVENTS];
	size_t count;
};

struct diff {
	struct snapshot *sides[SIDES];
	const char *names[SIDES];
	bool scaled;
	bool every_event; /* the view shows each sampled event that both have, not only the first */
	double scale;	  /* from the length of the first side to that of the second */
	const char *event; /* the first sampled event that both sides have; or NULL */
	struct left_out left_out[SIDES];
	struct changes tables[MAX_CHANGE_TABLES];
	size_t nr_tables;
};

/* Fills in the rest from the sides, `scaled` and `every_event`. It groups the sides by name. */
void diff_build(struct diff *diff);

/* Frees the sides too. */
void diff_release(struct diff *diff);

/* For the sections. Returns the table of that kind, and adds it if it is new. */
struct changes *diff_table(struct diff *diff, const struct change_kind *kind);

/* Adds a value to the change that has the class, name and `of` of `keys`. */
void diff_add(struct changes *table, enum side side, struct change keys, uint64_t value);

/* Adds the total waits and their percentiles of these rows, for the classes that both sides
 * measured. */
void diff_add_latencies(struct diff *diff, enum side side, const struct rows *rows);

/* The classes whose runtimes both sides measured. */
unsigned int diff_runtime_classes(const struct diff *diff);

/* Whether a side has no self times for work items, which are then compared by total runtime. */
bool diff_lacks_self(const struct diff *diff);

static inline struct change change_of_row(const struct row *row)
{
	return (struct change){ .class = class_name(row->class), .name = row_label(row) };
}

/* The length of the second side, divided by that of the first. */
double diff_length_ratio(const struct diff *diff);

int64_t change_delta(const struct change *change);

/* The delta without its sign. */
uint64_t change_size(const struct change *change);

/* "appeared", "vanished" or NULL. */
const char *change_status(const struct change *change);
void change_add(struct change *into, const struct change *from);

/*
 * What each task and handler lost in each window, by cause. Only sizes that could matter to an
 * episode are kept, and a steady stretch takes one sample, so hours take little memory.
 */
#pragma once

#include "util/hash.h"
#include "why/episodes/episode.h"

enum measure {
	MEASURE_LONGEST, /* the size is the length of one sleep, run or wait */
	MEASURE_RATE,	 /* the size is their time in each second */
};

/* One or more consecutive windows with similar sizes. */
struct sample {
	struct interval time;
	uint64_t ns;
	uint64_t peak;		/* the largest size */
	uint64_t peak_start_ns; /* for MEASURE_LONGEST */
	uint64_t culprit;	/* the id of the subject that caused the peak; or 0 */
	uint64_t windows;
	bool is_spread; /* a handler's time, of which no CPU had enough for a storm */
};

struct series {
	enum cause_kind cause;
	enum measure measure;
	struct subject_series *subject;
	struct sample *samples;
	size_t nr_samples;
	uint64_t lowest;       /* the smallest size in the last sample */
	struct sample current; /* of the window that is being added */
	struct series *next;   /* of the same subject */
};

/* A handler, all tasks together, or the threads of one program whose names differ only in digits.
 */
struct subject_series {
	UT_hash_handle hh;
	uint64_t id;
	struct row row;
	struct interval life;
	bool has_runs; /* its runs have trace events, so its CPU time is no episode by itself */
	uint64_t active_windows; /* in which it ran */
	uint64_t polling_ns;	 /* the time of the windows in which it woke in an event loop */
	uint64_t last_active;	 /* the last window that each of those includes */
	uint64_t last_polling;
	uint64_t last_count; /* as how many active windows the last one counts */
	struct series *series;
	const struct subject_series *machine; /* for a handler: has its host's windows */
};

struct series_table {
	struct subject_series *subjects;
	struct names names;
	uint64_t window; /* the number of the one that is being added, from 1 */
	struct interval time;
	uint64_t
		unit_ns; /* a longer window, as one that a recorder has merged, counts as several */
	const char *host;
	struct series **changed;
	size_t nr_changed;
	size_t bytes; /* of the subjects, their series and their samples */
};

/* `host` is for a row that does not name its own. Never 0. */
uint64_t subject_id(const struct row *row, const char *host);

void series_begin_window(struct series_table *table, struct interval time, const char *host);
void series_end_window(struct series_table *table);

/* Finds or adds the subject of a row, and counts the window for it. */
struct subject_series *series_subject(struct series_table *table, const struct row *row,
				      bool is_polling);

/* Adds a sleep, run or wait that has ended. `peak` is its length, and `windows` is not used. */
void series_add_longest(struct series_table *table, struct subject_series *subject,
			enum cause_kind cause, struct sample sample);

/* Adds time that lies within the window. */
void series_add_time(struct series_table *table, struct subject_series *subject,
		     enum cause_kind cause, uint64_t ns, uint64_t culprit);

/* The smallest size that can be an episode. */
uint64_t series_min_size(const struct series *series);

/* Whether the second begins soon enough after the first to be a part of the same episode. */
bool sample_is_continued(const struct sample *first, const struct sample *second);
void sample_add(struct sample *into, const struct sample *from);

void series_release(struct series_table *table);

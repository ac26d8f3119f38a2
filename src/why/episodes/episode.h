/*
 * Episodes: the stretches of a file's time that were unusual for some task or handler. A finder
 * sees every window once, and lists them. Each is then explained from the windows that it touches.
 * docs/why.md has the rules.
 */
#pragma once

#include "util/mem.h"
#include "why/why.h"

#define MAX_EPISODES 10
#define MAX_HELD_UP 3

enum episode_kind {
	EPISODE_STALL,
	EPISODE_LONG_RUN,
	EPISODE_WAITING,
	EPISODE_STORM,
	EPISODE_THROTTLING,
};

struct interval {
	uint64_t start_ns;
	uint64_t end_ns;
};

/* Its times are on the monotonic clock of the first window, as are those of a sum of windows. */
struct episode {
	enum episode_kind kind;
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t lost_ns;
	uint64_t rank_ns; /* the most that the victim, or any task that it held up, lost */
	struct span span; /* selects the windows that it touches */

	enum cause_kind cause;
	struct row victim;     /* only its keys; CLASS_NONE for all tasks together */
	struct interval worst; /* its longest sleep, run or wait; empty if only sums are known */
	struct share held_up[MAX_HELD_UP]; /* others that lost time to it; then 0 ns */

	/* Set by episode_explain(). */
	struct snapshot *snapshot; /* the sum of its windows */
	struct finding finding;
};

struct episodes {
	struct episode *at; /* in order of time */
	size_t count;
	bool were_sought; /* there were enough windows to tell what is usual */
	struct names names;
};

struct episode_finder;

/*
 * Whenever the finder has grown to `max_bytes`, it keeps only the episodes so far, and judges the
 * windows that follow as if they were another file.
 */
struct episode_finder *finder_new(size_t max_bytes);
void finder_free(struct episode_finder *finder);

/* Events may come before their window. */
void finder_add_events(struct episode_finder *finder, const struct events *events);

/* The window must be coalesced. If the target picks tasks, no other task has episodes. */
void finder_add_window(struct episode_finder *finder, const struct snapshot *window,
		       const struct filter *target);

/*
 * A short part of a file cannot show what is usual. For one, this forgets the windows, and returns
 * true with a wider span, whose windows must then be added. Only that part's episodes are listed.
 */
bool finder_widen(struct episode_finder *finder, struct span *span);

/* Returns those that cost most. A sleep or a run that is still open ends here. */
struct episodes finder_list(struct episode_finder *finder);

/* Moves a sum of windows to the clock of the episodes. */
void finder_align(const struct episode_finder *finder, struct snapshot *snapshot);

/* Takes over the snapshot, which must be coalesced and aligned. */
void episode_explain(struct episode *episode, struct snapshot *snapshot,
		     const struct why_request *request);

const char *episode_kind_name(enum episode_kind kind);
void episodes_release(struct episodes *episodes);

static inline uint64_t interval_length(struct interval interval)
{
	return interval.end_ns - interval.start_ns;
}

static inline uint64_t interval_overlap(struct interval a, struct interval b)
{
	uint64_t start_ns = MAX(a.start_ns, b.start_ns);

	return MAX(MIN(a.end_ns, b.end_ns), start_ns) - start_ns;
}

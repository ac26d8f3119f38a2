/* The rows of a hist report: a profile's counts, summed by sort keys. */
#pragma once

#include "data/profile/calltree.h"
#include "data/profile/hist_filter.h"

/* What keeps the frames of a call tree apart. */
enum chain_key {
	CHAIN_FUNCTION,
	CHAIN_ADDRESS,
	CHAIN_SRCLINE,
};

struct hist_spec {
	enum dimension keys[DIMENSIONS];
	size_t nr_keys;
	bool children; /* a sample also counts for each row that is among its callers */
	bool callers_first;
	enum chain_key chain_key;
	struct hist_filter filter; /* a hist applies its lists; see also hist_filter_select() */
	size_t first_event; /* the report has `nr_events` from here, and sorts by each in turn */
	size_t nr_events;
};

struct hist_entry {
	const struct stack *stack; /* any stack that has the entry's keys */
	const struct frame *frame;
	const char *long_name; /* as in a row; a view may set it */
	struct count *self;    /* for each event of the report */
	struct count *children;
};

static inline struct dimension_value hist_value(const struct hist_entry *entry, enum dimension key)
{
	struct keys keys = stack_keys(entry->stack, entry->frame);

	return dimensions[key].value(&keys);
}

struct hist {
	const struct profile *profile;
	struct hist_spec spec;
	struct hist_entry **entries; /* heaviest first */
	size_t count;
	const struct count
		*hidden;	/* for each event, the self time that the filter left no row for */
	bool *allowed;		/* by frame; see hist_filter_frames() */
	struct hist_slot *sink; /* stands for every row that the filter does not allow */
	struct hist_slot *index;
	struct hist_memo *memos;
	const char **chain_labels; /* by frame */
	size_t end_with_paths;	   /* entries before this have had their paths gathered */
	struct names labels;
};

/* The profile must outlive the result. */
struct hist hist_build(const struct profile *profile, const struct hist_spec *spec);
void hist_release(struct hist *hist);

/* What an entry is ranked by, and what its call tree adds up to. */
const struct count *hist_weight(const struct hist *hist, const struct hist_entry *entry);

/*
 * The call tree of an entry, by the first event; see calltree_build(). Ask once for each of the
 * first `count` entries, in their order, and release each tree before the hist.
 */
struct call_node hist_tree(struct hist *hist, size_t entry, size_t count, uint64_t min_period);

/* What stands for a frame in call trees. Equal labels are one pointer. */
const char *hist_label(struct hist *hist, const struct frame *frame);

bool hist_has_key(const struct hist_spec *spec, enum dimension key);

/* The dimensions that a source must keep for these rows. */
unsigned int hist_needs(const struct hist_spec *spec);

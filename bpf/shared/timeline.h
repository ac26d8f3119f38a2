/*
 * Records which owner held a CPU, and when. Compiles for BPF and for the host.
 *
 * The latest slices are kept one by one. Older slices are folded into aggregates, which keep one
 * sum for each owner and lose the order, so a million switches between two tasks take two sums. An
 * aggregate with several owners cannot be divided at a wait's start. So each open wait marks the
 * slice in which it began, and a marked slice gets an aggregate to itself:
 *
 *	                            v a wait begins
 *	slices   | A | B | A | B |  A  | B | A | B | A | B | C | A |
 *	folded   | A:2  B:1  | B |  A  | B |   A:2  B:2    | C | A |
 *	                     '- isolated --'               ^ folded_until
 *
 * Marks are only hints. A waker on another CPU may mark one slice early or late, so both neighbours
 * are isolated too. A walk goes by timestamps and skips any aggregate that it cannot divide, so
 * whatever it does attribute is exact.
 */
#pragma once

#include "shared/ledger.h"

#define KW_SLICES 256
#define KW_SUMS 1024
#define KW_SUM_CELLS 256

/* Slices that stay in the ring after they are folded, for a reader on another CPU. */
#define KW_SLICES_SPARE 32
#define KW_AGGREGATE_MAX_SUMS (KW_SUMS / 4)

/* Slices are folded in batches. A large one is cheaper to run, and a small one to verify. */
#define KW_FOLD_MANY 16
#define KW_FOLD_FEW 2

struct kw_slice {
	__u64 end; /* a slice begins where the previous one ends */
	__u64 owner;
};

struct kw_sum {
	__u64 from; /* start of the sum's aggregate, which ends where the next one starts */
	__u64 owner;
	__u64 ns;
};

/* Slices and sums have sequence numbers, and are kept in rings. */
struct kw_timeline {
	__u64 slices_ended;
	__u64 slices_folded;
	__u64 folded_until;
	__u64 sums_made;
	__u64 aggregate_first; /* number of the open aggregate's first sum */
	__u64 aggregate_from;
	bool folding;
	__u16 aggregate_is_closed;
	__u16 last_was_marked;

	struct kw_slice slices[KW_SLICES];
	__u16 waits[KW_SLICES];	   /* marks: open waits that began in each slice */
	__u32 cells[KW_SUM_CELLS]; /* by an owner's hash: the number of its latest sum */
	struct kw_sum sums[KW_SUMS];
};

/* The part of a wait that was spent on one CPU. */
struct kw_segment {
	__u64 start;
	__u64 end;
	__u64 gap_start; /* the gap is the throttled part, for which no CPU owner is to blame */
	__u64 gap_end;
};

static __always_inline __u64 ring_index(__u64 number, __u64 size)
{
	kw_opaque(number);
	return number % size;
}

/* Marks the open slice. Returns the mark, for timeline_wait_ends(). */
static __always_inline __u32 timeline_wait_begins(struct kw_timeline *line)
{
	__u64 open = kw_once(line->slices_ended);

	line->waits[ring_index(open, KW_SLICES)]++;
	return open;
}

static __always_inline void timeline_wait_ends(struct kw_timeline *line, __u32 mark)
{
	__u16 *waits = &line->waits[ring_index(mark, KW_SLICES)];

	if ((__s32)(mark - (__u32)kw_once(line->slices_folded)) >= 0 && *waits)
		--*waits;
}

static __always_inline bool sum_is_open(const struct kw_timeline *line, __u32 number)
{
	return number - (__u32)line->aggregate_first < line->sums_made - line->aggregate_first;
}

/* An owner may be in either of two cells. If it is in neither, it just gets a second sum. */
static __always_inline void aggregate_add(struct kw_timeline *line, __u64 owner, __u64 ns)
{
	__u64 hash = owner * KW_GOLDEN;
	__u32 *cell = &line->cells[ring_index(hash >> 56, KW_SUM_CELLS)];
	struct kw_sum *sum = &line->sums[ring_index(*cell, KW_SUMS)];
	bool found = sum_is_open(line, *cell);

	if (kw_unlikely(found && sum->owner != owner)) {
		cell = &line->cells[ring_index(hash >> 48, KW_SUM_CELLS)];
		sum = &line->sums[ring_index(*cell, KW_SUMS)];
		found = sum_is_open(line, *cell) && sum->owner == owner;
	}
	if (found) {
		sum->ns += ns;
		return;
	}
	*cell = line->sums_made;
	line->sums[ring_index(line->sums_made, KW_SUMS)] =
		(struct kw_sum){ line->aggregate_from, owner, ns };
	kw_barrier();
	line->sums_made++;
}

static __always_inline void slice_fold(struct kw_timeline *line)
{
	__u64 index = ring_index(line->slices_folded, KW_SLICES);
	__u64 end = kw_max(line->slices[index].end, line->folded_until);
	__u16 waits = line->waits[index];
	__u32 isolate =
		waits | line->waits[ring_index(index + 1, KW_SLICES)] | line->last_was_marked;

	if (kw_unlikely(isolate | line->aggregate_is_closed ||
			line->sums_made - line->aggregate_first >= KW_AGGREGATE_MAX_SUMS)) {
		line->aggregate_first = line->sums_made;
		line->aggregate_from = line->folded_until;
		line->aggregate_is_closed = isolate;
		line->last_was_marked = waits;
		line->waits[index] = 0;
	}
	aggregate_add(line, line->slices[index].owner, end - line->folded_until);
	line->folded_until = end;
	line->slices_folded++;
}

static __attribute__((noinline, unused)) void timeline_fold(struct kw_timeline *line, int batch)
{
	if (kw_once(line->folding))
		return;
	kw_once(line->folding) = true;
	kw_barrier();
	for (int i = 0; i < batch; i++)
		slice_fold(line);
	kw_barrier();
	kw_once(line->folding) = false;
}

/*
 * Charges the time up to `now` to an owner. With `interruptible`, an interrupt may have ended
 * slices since the clock was read, or may do so during this call, but not fold while we fold.
 */
static __always_inline void timeline_end_slice(struct kw_timeline *line, __u64 now, __u64 owner,
					       bool interruptible, int batch)
{
	__u64 number =
		interruptible ? __sync_fetch_and_add(&line->slices_ended, 1) : line->slices_ended;

	if (interruptible)
		now = kw_max(now, line->slices[ring_index(number - 1, KW_SLICES)].end);
	line->slices[ring_index(number, KW_SLICES)] = (struct kw_slice){ now, owner };
	kw_barrier();
	if (!interruptible)
		line->slices_ended = number + 1;
	if (kw_unlikely((__s64)(number - line->slices_folded) >
			KW_SLICES - KW_SLICES_SPARE - batch))
		timeline_fold(line, batch);
}

static __always_inline __u64 overlap(__u64 start, __u64 end, __u64 from, __u64 to)
{
	start = kw_max(start, from);
	end = kw_min(end, to);
	return end > start ? end - start : 0;
}

static __always_inline __u64 segment_overlap(const struct kw_segment *segment, __u64 start,
					     __u64 end)
{
	return overlap(start, end, segment->start, segment->end) -
	       overlap(start, end, segment->gap_start, segment->gap_end);
}

/* Walks a timeline backwards over one segment. Each step yields an owner and its time, or 0. */
struct kw_walk {
	struct kw_segment segment;
	__u64 slices_left; /* 1 + the number of the next slice to visit */
	__u64 first_slice;
	__u64 folded_until;
	__u64 sums_left;
	__u64 aggregate_from;
	__u64 aggregate_to;

	__u64 owner;
	__u64 ns;
};

#define KW_WALK_STEPS (KW_SUMS + KW_SLICES)

/* The first step, over the slice that is still open and belongs to `owner`. */
static __always_inline void walk_begin(struct kw_walk *walk, const struct kw_timeline *line,
				       __u64 owner)
{
	walk->first_slice = kw_once(line->slices_folded);
	walk->folded_until = kw_once(line->folded_until);
	walk->aggregate_from = walk->folded_until;
	walk->aggregate_to = walk->folded_until;
	walk->sums_left = walk->folded_until > walk->segment.start ? kw_once(line->sums_made) : 0;
	walk->slices_left = kw_once(line->slices_ended);
	walk->owner = owner;
	walk->ns = segment_overlap(
		&walk->segment,
		kw_max(line->slices[ring_index(walk->slices_left - 1, KW_SLICES)].end,
		       line->slices[ring_index(walk->slices_left - 2, KW_SLICES)].end),
		walk->segment.end);
}

static __always_inline void walk_sum(struct kw_walk *walk, const struct kw_timeline *line)
{
	struct kw_sum sum = line->sums[ring_index(--walk->sums_left, KW_SUMS)];
	__u64 length, inside;

	if (sum.from < walk->aggregate_from) {
		walk->aggregate_to = walk->aggregate_from;
		walk->aggregate_from = sum.from;
	}
	if (walk->aggregate_to <= walk->segment.start ||
	    line->sums_made - walk->sums_left >= KW_SUMS)
		walk->sums_left = 0;
	length = walk->aggregate_to - walk->aggregate_from;
	inside = segment_overlap(&walk->segment, walk->aggregate_from, walk->aggregate_to);
	walk->owner = sum.owner;
	if (sum.from == walk->aggregate_from && (inside == length || sum.ns == length))
		walk->ns = kw_min(sum.ns, inside);
}

static __always_inline void walk_slice(struct kw_walk *walk, const struct kw_timeline *line)
{
	const struct kw_slice *slice = &line->slices[ring_index(--walk->slices_left, KW_SLICES)];
	__u64 start = line->slices[ring_index(walk->slices_left - 1, KW_SLICES)].end;

	start = kw_max(start, walk->folded_until);
	walk->owner = slice->owner;
	/* The ring can wrap if folding was delayed, or if the timeline is another CPU's. */
	if (line->slices_ended - walk->slices_left >= KW_SLICES - 1)
		start = walk->segment.start;
	else
		walk->ns = segment_overlap(&walk->segment, start, slice->end);
	if (start <= walk->segment.start)
		walk->slices_left = walk->first_slice;
}

/* Returns false when nothing is left. Sums come first, since the open aggregate may be growing. */
static __always_inline bool walk_step(struct kw_walk *walk, const struct kw_timeline *line)
{
	walk->ns = 0;
	if (walk->sums_left)
		walk_sum(walk, line);
	else if (walk->slices_left > walk->first_slice)
		walk_slice(walk, line);
	else
		return false;
	return true;
}

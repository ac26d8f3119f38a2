/*
 * Who held a CPU, and when. These rules compile for BPF and for the host.
 *
 * The latest pieces are kept one by one. An older piece is folded into a stretch, which has one sum
 * for each holder. A piece in which a wait began that still lasts gets a stretch to itself. So a
 * wait always starts at a piece, and a million switches between the same tasks take two sums.
 *
 * The marks of waits are only hints. A waker on another CPU may set one a piece early or late, so
 * the pieces on either side get their own stretches too. A walk goes by the times, and leaves out a
 * stretch that it cannot split, so what it does charge is exact.
 */
#pragma once

#include "shared/ledger.h"

#define KW_SLICES 256
#define KW_SUMS 1024
#define KW_SUM_CELLS 256

/* Pieces that stay in the ring after they are folded, for a reader on another CPU. */
#define KW_SLICES_SPARE 32
#define KW_AGGREGATE_MAX_SUMS (KW_SUMS / 4)

struct kw_slice {
	__u64 end; /* it began where the one before it ended */
	__u64 owner;
};

struct kw_sum {
	__u64 from; /* the start of its stretch, which ends where the next starts */
	__u64 owner;
	__u64 ns;
};

/* Pieces and sums are numbered from the first, and kept in rings. */
struct kw_timeline {
	__u64 slices_ended;
	__u64 slices_folded;
	__u64 folded_until;
	__u64 sums_made;
	__u64 aggregate_first; /* number of the first sum of the open stretch */
	__u64 aggregate_from;
	bool folding;
	bool aggregate_is_closed;
	bool last_was_marked;

	struct kw_slice slices[KW_SLICES];
	__u16 waits[KW_SLICES];	   /* that began in the piece, and last */
	__u32 cells[KW_SUM_CELLS]; /* by the holder's hash: the number of its latest sum */
	struct kw_sum sums[KW_SUMS];
};

/* The part of a wait that was spent on one CPU. */
struct kw_segment {
	__u64 start;
	__u64 end;
	__u64 gap_start; /* no holder is to blame for this part of it */
	__u64 gap_end;
};

static __always_inline __u64 ring_place(__u64 number, __u64 size)
{
	kw_opaque(number);
	return number % size;
}

/* Returns what to take the mark off with. */
static __always_inline __u32 timeline_wait_begins(struct kw_timeline *line)
{
	__u64 open = kw_once(line->slices_ended);

	line->waits[ring_place(open, KW_SLICES)]++;
	return open;
}

static __always_inline void timeline_wait_ends(struct kw_timeline *line, __u32 mark)
{
	__u16 *waits = &line->waits[ring_place(mark, KW_SLICES)];

	if ((__s32)(mark - (__u32)kw_once(line->slices_folded)) >= 0 && *waits)
		--*waits;
}

static __always_inline bool sum_is_open(const struct kw_timeline *line, __u32 number)
{
	return number - (__u32)line->aggregate_first < line->sums_made - line->aggregate_first;
}

/* A holder may be in either of two cells. One that finds neither just gets a second sum. */
static __always_inline void aggregate_add(struct kw_timeline *line, __u64 owner, __u64 ns)
{
	__u64 hash = owner * KW_GOLDEN;
	__u32 *cell = &line->cells[ring_place(hash >> 56, KW_SUM_CELLS)];
	struct kw_sum *sum = &line->sums[ring_place(*cell, KW_SUMS)];

	if (sum_is_open(line, *cell) && sum->owner != owner) {
		cell = &line->cells[ring_place(hash >> 48, KW_SUM_CELLS)];
		sum = &line->sums[ring_place(*cell, KW_SUMS)];
	}
	if (sum_is_open(line, *cell) && sum->owner == owner) {
		sum->ns += ns;
		return;
	}
	*cell = line->sums_made;
	line->sums[ring_place(line->sums_made, KW_SUMS)] =
		(struct kw_sum){ line->aggregate_from, owner, ns };
	kw_barrier();
	line->sums_made++;
}

static __always_inline void timeline_fold(struct kw_timeline *line)
{
	__u64 place = ring_place(line->slices_folded, KW_SLICES);
	__u64 end = kw_max(line->slices[place].end, line->folded_until);
	__u16 waits = line->waits[place];
	bool alone = waits | line->waits[ring_place(place + 1, KW_SLICES)] | line->last_was_marked;

	if (kw_unlikely(alone || line->aggregate_is_closed ||
			line->sums_made - line->aggregate_first >= KW_AGGREGATE_MAX_SUMS)) {
		line->aggregate_first = line->sums_made;
		line->aggregate_from = line->folded_until;
		line->aggregate_is_closed = alone;
		line->last_was_marked = waits;
		line->waits[place] = 0;
	}
	aggregate_add(line, line->slices[place].owner, end - line->folded_until);
	line->folded_until = end;
	line->slices_folded++;
}

static __always_inline __s64 timeline_backlog(const struct kw_timeline *line)
{
	return (__s64)(line->slices_ended - line->slices_folded) - (KW_SLICES - KW_SLICES_SPARE);
}

/*
 * Gives the time up to `now` to a holder. With `interruptible`, an interrupt may have ended pieces
 * since the clock was read, or may do so at any point in here. It then leaves the folding to us.
 */
static __always_inline void timeline_end_slice(struct kw_timeline *line, __u64 now, __u64 owner,
					       bool interruptible)
{
	__u64 number =
		interruptible ? __sync_fetch_and_add(&line->slices_ended, 1) : line->slices_ended;

	if (interruptible)
		now = kw_max(now, line->slices[ring_place(number - 1, KW_SLICES)].end);
	line->slices[ring_place(number, KW_SLICES)] = (struct kw_slice){ now, owner };
	kw_barrier();
	if (!interruptible)
		line->slices_ended = number + 1;
	if (kw_once(line->folding))
		return;
	kw_once(line->folding) = true;
	kw_barrier();
	if (timeline_backlog(line) > 0)
		timeline_fold(line);
	if (kw_unlikely(timeline_backlog(line) > 0))
		timeline_fold(line);
	kw_barrier();
	kw_once(line->folding) = false;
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

/* A walk back through a timeline, over one leg. Each step finds a holder and its time, or 0. */
struct kw_walk {
	struct kw_segment segment;
	__u64 slices_left; /* number of the next piece, plus 1 */
	__u64 first_slice;
	__u64 folded_until;
	__u64 sums_left;
	__u64 aggregate_from;
	__u64 aggregate_to;

	__u64 owner;
	__u64 ns;
};

#define KW_WALK_STEPS (KW_SUMS + KW_SLICES)

/* The first step, over the piece that is still open and has `holder`. */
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
		kw_max(line->slices[ring_place(walk->slices_left - 1, KW_SLICES)].end,
		       line->slices[ring_place(walk->slices_left - 2, KW_SLICES)].end),
		walk->segment.end);
}

static __always_inline void walk_sum(struct kw_walk *walk, const struct kw_timeline *line)
{
	struct kw_sum sum = line->sums[ring_place(--walk->sums_left, KW_SUMS)];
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
	const struct kw_slice *slice = &line->slices[ring_place(--walk->slices_left, KW_SLICES)];
	__u64 start = line->slices[ring_place(walk->slices_left - 1, KW_SLICES)].end;

	start = kw_max(start, walk->folded_until);
	walk->owner = slice->owner;
	/* The ring has come round if folding was held up, or if this CPU is not the reader's. */
	if (line->slices_ended - walk->slices_left >= KW_SLICES - 1)
		start = walk->segment.start;
	else
		walk->ns = segment_overlap(&walk->segment, start, slice->end);
	if (start <= walk->segment.start)
		walk->slices_left = walk->first_slice;
}

/* Returns false when nothing is left. Sums come first, since the open stretch may be growing. */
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

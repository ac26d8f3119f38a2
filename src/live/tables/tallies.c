#include "live/tables/tallies.h"

#include "util/mem.h"

#include <string.h>

/* An update takes nanoseconds, unless a hypervisor stops the writer's CPU in the middle. */
#define READ_TRIES 256

#define load_acquire(x) __atomic_load_n(&(x), __ATOMIC_ACQUIRE)

/* Resets the kernel's maximum, and keeps the old value in `stats` if that has none greater. */
static void take_max(struct kw_tally *tally, struct stats *stats)
{
	__u64 max = load_acquire(tally->max);
	__u64 start = load_acquire(tally->max_start);

	if (max && __sync_bool_compare_and_swap(&tally->max, max, 0) && max > stats->max_ns) {
		stats->max_ns = max;
		stats->max_start_ns = start;
	}
}

/* Buckets wrap at 32 bits, so they are compared with a count at that width. */
static __u32 copy_buckets(__u32 *to, const __u32 *from)
{
	__u32 sum = 0;

	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	memcpy(to, from, KW_BUCKETS * sizeof(*to));
	for (int i = 0; i < KW_BUCKETS; i++)
		sum += to[i];
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return sum;
}

static void add_new_buckets(uint64_t *sums, const __u32 *now, const __u32 *seen)
{
	for (int i = 0; i < KW_BUCKETS; i++)
		sums[i] += (__u32)(now[i] - seen[i]);
}

/* An entry above the maximum must be the uncounted one. If none is, take the fullest bucket. */
static int bucket_to_hold_back(const uint64_t *buckets, uint64_t max_ns)
{
	int chosen = 0;

	for (int i = 1; i < KW_BUCKETS; i++) {
		if (buckets[i] > buckets[chosen] || (buckets[i] && bucket_low(i) > max_ns))
			chosen = i;
	}
	return chosen;
}

/*
 * A writer adds to a bucket before it adds to the count. If it stalled in between, the entry is
 * left for the next window, since a histogram that disagrees with its count gives no percentiles.
 */
static void hold_back_uncounted(uint64_t *buckets, __u32 *seen, const struct stats *draft)
{
	uint64_t binned = 0;

	for (int i = 0; i < KW_BUCKETS; i++)
		binned += buckets[i];
	while (binned > draft->count) {
		int bucket = bucket_to_hold_back(buckets, draft->max_ns);
		uint64_t held = MIN(buckets[bucket], binned - draft->count);

		buckets[bucket] -= held;
		seen[bucket] -= held;
		binned -= held;
	}
}

/* After a torn read the maximum may be another window's, so it is clamped to the top bucket. */
static struct stats *stats_from_draft(const struct stats *draft, const uint64_t *buckets)
{
	struct stats *stats = mem_dup(draft, sizeof(*draft));

	stats_set_buckets(stats, buckets);
	if (stats_hist_is_whole(stats)) {
		const struct bin *top = &stats->bins[stats->nr_bins - 1];

		stats->max_ns = MIN(stats->max_ns, stats_bin_high(stats, top) - 1);
		stats->max_ns = MAX(stats->max_ns, bucket_low(top->bucket));
	}
	return stats;
}

static bool copy_series(struct kw_series *series, struct kw_series *copy, struct stats *draft)
{
	take_max(&series->tally, draft);
	copy->tally.count = load_acquire(series->tally.count);
	copy->tally.total = kw_once(series->tally.total);
	copy->self = kw_once(series->self);
	copy->asleep = kw_once(series->asleep);
	copy->unhandled = kw_once(series->unhandled);
	copy->vector = kw_once(series->vector);
	return copy_buckets(copy->buckets, series->buckets) == (__u32)copy->tally.count &&
	       !kw_once(series->tally.max);
}

struct stats *series_read(struct kw_series *series, struct kw_series *seen)
{
	uint64_t buckets[KW_BUCKETS] = { 0 };
	struct kw_series copy = { 0 };
	struct stats draft = { 0 };

	if (kw_once(series->tally.count) == seen->tally.count)
		return NULL;
	for (int tries = 0; !copy_series(series, &copy, &draft) && tries < READ_TRIES; tries++)
		continue;
	draft.count = copy.tally.count - seen->tally.count;
	draft.total_ns = copy.tally.total - seen->tally.total;
	draft.self_ns = copy.self - seen->self;
	draft.asleep_ns = copy.asleep - seen->asleep;
	draft.unhandled = MIN(copy.unhandled - seen->unhandled, draft.count);
	add_new_buckets(buckets, copy.buckets, seen->buckets);
	*seen = copy;
	hold_back_uncounted(buckets, seen->buckets, &draft);
	return stats_from_draft(&draft, buckets);
}

struct waits_copy {
	struct seen_waits sums;
	unsigned int hist;
	__u32 buckets[KW_BUCKETS];
};

static bool copy_waits(struct kw_task *slot, const struct kw_task_hist *hists,
		       struct waits_copy *copy, struct stats *draft)
{
	__u32 binned;

	take_max(&slot->waits, draft);
	copy->sums.count = load_acquire(slot->waits.count);
	copy->sums.total = load_acquire(slot->waits.total);
	copy->hist = kw_once(slot->hist);
	binned = MIN(copy->sums.count, KW_FIRST_WAITS) + kw_once(slot->unbinned);
	if (copy->hist)
		binned += copy_buckets(copy->buckets, hists[copy->hist - 1].buckets);
	return binned == (__u32)copy->sums.count && !kw_once(slot->waits.max);
}

struct stats *waits_read(struct kw_task *slot, struct seen_waits *seen,
			 const struct kw_task_hist *hists, struct kw_task_hist *seen_hists)
{
	uint64_t buckets[KW_BUCKETS] = { 0 };
	struct stats draft = { 0 };
	struct waits_copy copy;

	if (kw_once(slot->waits.count) == seen->count)
		return NULL;
	for (int tries = 0; !copy_waits(slot, hists, &copy, &draft) && tries < READ_TRIES; tries++)
		continue;
	for (__u64 i = seen->count; i < MIN(copy.sums.count, KW_FIRST_WAITS); i++)
		buckets[slot->first_waits[i]]++;
	draft.count = copy.sums.count - seen->count;
	draft.total_ns = copy.sums.total - seen->total;
	if (copy.hist) {
		__u32 *seen_buckets = seen_hists[copy.hist - 1].buckets;

		add_new_buckets(buckets, copy.buckets, seen_buckets);
		memcpy(seen_buckets, copy.buckets, sizeof(copy.buckets));
		hold_back_uncounted(buckets, seen_buckets, &draft);
	}
	*seen = copy.sums;
	return stats_from_draft(&draft, buckets);
}

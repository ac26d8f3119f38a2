#include "model/stats.h"

#include "util/mem.h"

void stats_set_buckets(struct stats *stats, const uint64_t buckets[KW_BUCKETS])
{
	uint32_t used = 0;

	for (unsigned int i = 0; i < KW_BUCKETS; i++)
		used += buckets[i] != 0;
	free(stats->bins);
	stats->bins = mem_alloc(used, sizeof(*stats->bins));
	stats->nr_bins = 0;
	for (unsigned int i = 0; i < KW_BUCKETS; i++) {
		if (buckets[i])
			stats->bins[stats->nr_bins++] = (struct bin){ i, buckets[i] };
	}
}

static void add_bins(uint64_t buckets[KW_BUCKETS], const struct stats *stats)
{
	for (uint32_t i = 0; i < stats->nr_bins; i++)
		buckets[stats->bins[i].bucket] += stats->bins[i].count;
}

/* Of equal maxima the earlier stays, so that the order of merging does not matter. */
bool stats_max_is_greater(const struct stats *a, const struct stats *b)
{
	return a->count && (!b->count || a->max_ns > b->max_ns ||
			    (a->max_ns == b->max_ns && a->max_start_ns < b->max_start_ns));
}

static void merge_bins(struct stats *sum, const struct stats *from)
{
	uint64_t buckets[KW_BUCKETS] = { 0 };

	add_bins(buckets, sum);
	add_bins(buckets, from);
	stats_set_buckets(sum, buckets);
}

void stats_merge(struct stats **into, const struct stats *from)
{
	struct stats *sum;

	if (!from)
		return;
	if (!*into)
		*into = mem_alloc(1, sizeof(**into));
	sum = *into;
	if (stats_max_is_greater(from, sum)) {
		sum->max_ns = from->max_ns;
		sum->max_start_ns = from->max_start_ns;
	}
	sum->count += from->count;
	sum->total_ns += from->total_ns;
	sum->self_ns += from->self_ns;
	sum->asleep_ns += from->asleep_ns;
	sum->unhandled += from->unhandled;
	if (from->nr_bins)
		merge_bins(sum, from);
}

bool stats_hist_is_whole(const struct stats *stats)
{
	uint64_t binned = 0;

	for (uint32_t i = 0; i < stats->nr_bins; i++)
		binned += stats->bins[i].count;
	return binned && binned == stats->count;
}

uint64_t stats_bin_high(const struct stats *stats, const struct bin *bin)
{
	uint64_t high = bucket_low(bin->bucket + 1);

	return bin->bucket == KW_BUCKETS - 1 ? MAX(high, stats->max_ns + 1) : high;
}

uint64_t stats_percentile(const struct stats *stats, unsigned int per_mille)
{
	uint64_t rank = (uint64_t)(((unsigned __int128)stats->count * per_mille + 999) / 1000);
	const struct bin *bin = stats->bins;
	uint64_t seen = bin->count;

	if (rank >= stats->count)
		return stats->max_ns;
	while (seen < rank && bin + 1 < stats->bins + stats->nr_bins)
		seen += (++bin)->count;
	return MIN((bucket_low(bin->bucket) + stats_bin_high(stats, bin)) / 2, stats->max_ns);
}

void stats_free(struct stats *stats)
{
	if (stats)
		free(stats->bins);
	free(stats);
}

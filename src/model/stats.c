#include "model/stats.h"

#include "util/mem.h"

#include <string.h>

void stats_set_bins(struct stats *stats, const struct bin *bins, uint32_t count)
{
	if (!stats->bins || count != stats->nr_bins) {
		free(stats->bins);
		stats->bins = mem_alloc(count, sizeof(*bins));
	}
	stats->nr_bins = count;
	memcpy(stats->bins, bins, count * sizeof(*bins));
}

void stats_set_buckets(struct stats *stats, const uint64_t buckets[KW_BUCKETS])
{
	struct bin bins[KW_BUCKETS];
	uint32_t count = 0;

	for (unsigned int i = 0; i < KW_BUCKETS; i++) {
		if (buckets[i])
			bins[count++] = (struct bin){ i, buckets[i] };
	}
	stats_set_bins(stats, bins, count);
}

/* Of two equal maxima the earlier wins, so the order of merging does not matter. */
bool stats_max_is_greater(const struct stats *a, const struct stats *b)
{
	return a->count && (!b->count || a->max_ns > b->max_ns ||
			    (a->max_ns == b->max_ns && a->max_start_ns < b->max_start_ns));
}

static void merge_bins(struct stats *sum, const struct stats *from)
{
	struct bin merged[KW_BUCKETS];
	uint32_t count = 0, ours = 0;

	array_for_each(bin, from->bins, from->nr_bins) {
		while (ours < sum->nr_bins && sum->bins[ours].bucket < bin->bucket)
			merged[count++] = sum->bins[ours++];
		merged[count++] = *bin;
		if (ours < sum->nr_bins && sum->bins[ours].bucket == bin->bucket)
			merged[count - 1].count += sum->bins[ours++].count;
	}
	while (ours < sum->nr_bins)
		merged[count++] = sum->bins[ours++];
	stats_set_bins(sum, merged, count);
}

void stats_merge(struct stats **into, const struct stats *from)
{
	struct stats *sum;

	if (!from)
		return;
	sum = *into = *into ?: mem_alloc(1, sizeof(*sum));
	if (stats_max_is_greater(from, sum)) {
		sum->max_ns = from->max_ns;
		sum->max_start_ns = from->max_start_ns;
	}
	sum->count += from->count;
	sum->total_ns += from->total_ns;
	sum->self_ns += from->self_ns;
	sum->self_absent |= from->self_absent;
	sum->asleep_ns += from->asleep_ns;
	sum->unhandled += from->unhandled;
	if (from->nr_bins)
		merge_bins(sum, from);
}

bool stats_hist_is_whole(const struct stats *stats)
{
	uint64_t binned = 0;

	array_for_each(bin, stats->bins, stats->nr_bins)
		binned += bin->count;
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

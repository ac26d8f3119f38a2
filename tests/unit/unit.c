#include "unit.h"

#include "model/stats.h"
#include "util/mem.h"

void random_seed(unsigned int seed)
{
	srand48(seed);
}

uint64_t random_below(uint64_t limit)
{
	return ((uint64_t)lrand48() << 31 | lrand48()) % limit;
}

uint64_t random_duration(unsigned int min_bits, unsigned int max_bits)
{
	uint64_t low = 1ULL << (min_bits + random_below(max_bits - min_bits));

	return low + random_below(low);
}

struct stats *stats_of(const uint64_t *durations, size_t count)
{
	struct stats *stats = mem_alloc(1, sizeof(*stats));
	uint64_t buckets[KW_BUCKETS] = { 0 };

	for (size_t i = 0; i < count; i++) {
		buckets[bucket_of(durations[i])]++;
		stats->count++;
		stats->total_ns += durations[i];
		stats->self_ns += durations[i] / 2;
		if (durations[i] > stats->max_ns) {
			stats->max_ns = durations[i];
			stats->max_start_ns = i;
		}
	}
	stats_set_buckets(stats, buckets);
	return stats;
}

/* Buckets and percentiles, against sorted lists of the durations themselves. */
#include "model/stats.h"
#include "unit.h"
#include "util/mem.h"

static void buckets_tile_the_range(void **state)
{
	assert_int_equal(bucket_low(0), 0);
	for (unsigned int i = 0; i < KW_BUCKETS; i++) {
		assert_int_equal(bucket_of(bucket_low(i)), i);
		assert_int_equal(bucket_of(bucket_low(i + 1) - 1), i);
	}
	assert_int_equal(bucket_of(bucket_low(KW_BUCKETS)), KW_BUCKETS - 1);
	assert_int_equal(bucket_of(UINT64_MAX), KW_BUCKETS - 1);
}

static int ascending(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void percentiles_are_within_7_percent(void **state)
{
	static const unsigned int ranks[] = { 500, 900, 990, 999 };
	uint64_t durations[3000];

	for (unsigned int seed = 0; seed < 300; seed++) {
		random_seed(seed);
		size_t count = 1 + random_below(seed % 2 ? ARRAY_SIZE(durations) : 20);
		unsigned int min = 6 + random_below(30);
		struct stats *stats;

		for (size_t i = 0; i < count; i++)
			durations[i] = random_duration(min, min + 1 + random_below(37 - min));
		stats = stats_of(durations, count);
		qsort(durations, count, sizeof(*durations), ascending);
		for (size_t i = 0; i < ARRAY_SIZE(ranks); i++) {
			uint64_t exact = durations[(count * ranks[i] + 999) / 1000 - 1];

			assert_in_range(stats_percentile(stats, ranks[i]), exact - exact * 7 / 100,
					MIN(exact + exact * 7 / 100, durations[count - 1]));
		}
		stats_free(stats);
	}
}

static void merging_any_split_gives_the_whole(void **state)
{
	uint64_t durations[200];

	for (unsigned int seed = 0; seed < 100; seed++) {
		random_seed(seed);
		size_t split = random_below(ARRAY_SIZE(durations) + 1);

		for (size_t i = 0; i < ARRAY_SIZE(durations); i++)
			durations[i] = random_duration(0, 40);
		struct stats *whole = stats_of(durations, ARRAY_SIZE(durations));
		struct stats *first = stats_of(durations, split);
		struct stats *second = stats_of(durations + split, ARRAY_SIZE(durations) - split);

		second->max_start_ns += split;
		stats_merge(&first, second);
		assert_memory_equal(first, whole, offsetof(struct stats, bins));
		assert_int_equal(first->nr_bins, whole->nr_bins);
		assert_memory_equal(first->bins, whole->bins, whole->nr_bins * sizeof(struct bin));
		stats_free(whole);
		stats_free(first);
		stats_free(second);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(buckets_tile_the_range),
		cmocka_unit_test(percentiles_are_within_7_percent),
		cmocka_unit_test(merging_any_split_gives_the_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Reading a series while another thread adds to it. */
#include "live/tables/ledgers.h"
#include "live/tables/tallies.h"
#include "unit.h"
#include "util/mem.h"

#include <pthread.h>

#define EVENTS 400000

static struct kw_series series;

static uint64_t duration_of(uint64_t event)
{
	return event * 2654435761U % 1000003;
}

static void *write_all(void *unused)
{
	for (uint64_t event = 0; event < EVENTS; event++) {
		series_add_wait(&series, event, duration_of(event), false);
		for (volatile int pause = 0; pause < 100; pause++)
			continue;
	}
	return NULL;
}

static void add_new(struct stats **sum, struct kw_series *seen)
{
	struct stats *window = series_read(&series, seen);

	stats_merge(sum, window);
	stats_free(window);
}

static void windows_add_up_to_what_was_written(void **state)
{
	struct kw_series seen = { 0 };
	struct stats *sum = NULL;
	uint64_t total = 0, max = 0;
	pthread_t writer;

	assert_int_equal(pthread_create(&writer, NULL, write_all, NULL), 0);
	while (pthread_tryjoin_np(writer, NULL))
		add_new(&sum, &seen);
	add_new(&sum, &seen);
	for (uint64_t event = 0; event < EVENTS; event++) {
		total += duration_of(event);
		max = duration_of(event) > max ? duration_of(event) : max;
	}
	assert_int_equal(sum->count, EVENTS);
	assert_int_equal(sum->total_ns, total);
	assert_true(stats_hist_is_whole(sum));
	assert_int_equal(bucket_of(sum->max_ns), bucket_of(max));
	stats_free(sum);
}

static void a_bucket_may_wrap_and_a_maximum_is_per_window(void **state)
{
	struct kw_series live = { .tally.count = UINT32_MAX }, seen;
	struct stats *window;

	live.buckets[bucket_of(5000)] = UINT32_MAX;
	seen = live;
	for (uint64_t ns = 5001; ns >= 5000; ns--) {
		series_add_wait(&live, ns * 2, ns, false);
		window = series_read(&live, &seen);
		assert_int_equal(window->bins[0].count, 1);
		assert_int_equal(window->max_ns, ns);
		assert_int_equal(window->max_start_ns, ns * 2);
		stats_free(window);
	}
	assert_null(series_read(&live, &seen));
}

static void assert_whole(struct stats *window, uint64_t count, uint64_t max_ns)
{
	assert_true(stats_hist_is_whole(window));
	assert_int_equal(window->count, count);
	assert_int_equal(window->max_ns, max_ns);
	stats_free(window);
}

/* A file keeps only whole histograms, so a torn one would cost the whole file its percentiles. */
static void a_writer_that_is_stopped_half_way_leaves_both_windows_whole(void **state)
{
	static const uint64_t stopped_ns[] = { 1000, 9000000 };

	for (size_t i = 0; i < ARRAY_SIZE(stopped_ns); i++) {
		struct kw_task slot = { .hist = 1, .waits.count = KW_FIRST_WAITS };
		struct seen_waits seen_waits = { .count = KW_FIRST_WAITS };
		struct kw_task_hist hist = { 0 }, seen_hist = { 0 };
		struct kw_series live = { 0 }, seen = { 0 };

		for (uint64_t ns = 1000; ns <= 5000; ns += 4000) {
			series_add_wait(&live, 1, ns, false);
			hist.buckets[bucket_of(ns)]++;
			tally_add(&slot.waits, 1, ns, false);
		}
		live.buckets[bucket_of(stopped_ns[i])]++;
		hist.buckets[bucket_of(stopped_ns[i])]++;
		assert_whole(series_read(&live, &seen), 2, 5000);
		assert_whole(waits_read(&slot, &seen_waits, &hist, &seen_hist), 2, 5000);
		tally_add(&live.tally, 1, stopped_ns[i], false);
		tally_add(&slot.waits, 1, stopped_ns[i], false);
		assert_whole(series_read(&live, &seen), 1, stopped_ns[i]);
		assert_whole(waits_read(&slot, &seen_waits, &hist, &seen_hist), 1, stopped_ns[i]);
	}
}

/* Ten million events a second in one bucket, each of a microsecond, read every 30 s. */
static void a_series_does_not_wrap_in_a_year(void **state)
{
	const uint64_t events = 30 * 10000000ULL, reads = 366 * 86400 / 30;
	struct kw_series live = { .tally.total = UINT64_MAX - 5 }, seen = live;
	struct stats *sum = NULL;

	for (uint64_t read = 0; read < reads; read++) {
		struct stats *window;

		live.buckets[bucket_of(1000)] += events - 1;
		live.tally.count += events - 1;
		live.tally.total += (events - 1) * 1000;
		series_add_wait(&live, read, 1000, false);
		window = series_read(&live, &seen);
		stats_merge(&sum, window);
		stats_free(window);
	}
	assert_int_equal(sum->count, reads * events);
	assert_int_equal(sum->total_ns, reads * events * 1000);
	assert_true(stats_hist_is_whole(sum));
	stats_free(sum);
}

/* After ten years of uptime, of which the last year went to interrupts and softirqs. */
static void the_ledger_does_not_wrap_in_ten_years(void **state)
{
	const uint64_t year = 366 * 86400 * NS_PER_S, start = 9 * year;
	uint64_t parts[CPU_PARTS];
	struct kw_ledger ledger = { 0 };
	struct ledger_copy copy;
	struct kw_span span = { 0 };

	ledger_softirq_enter(&ledger, (struct kw_instant){ start, start }, 0);
	ledger_irq_enter(&ledger, start + year / 2, 1, 1);
	ledger_copy(&ledger, &(struct kw_task){ 0 }, &copy);
	ledger_totals(&copy, 0, start + year, parts);
	assert_int_equal(parts[PART_SOFTIRQ], year / 2);
	assert_int_equal(parts[PART_IRQ], year / 2);
	assert_int_equal(parts[PART_IDLE], start);
	assert_true(ledger_irq_exit(&ledger, start + year, 1, &span));
	assert_int_equal(span.self, year / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(windows_add_up_to_what_was_written),
		cmocka_unit_test(a_bucket_may_wrap_and_a_maximum_is_per_window),
		cmocka_unit_test(a_writer_that_is_stopped_half_way_leaves_both_windows_whole),
		cmocka_unit_test(a_series_does_not_wrap_in_a_year),
		cmocka_unit_test(the_ledger_does_not_wrap_in_ten_years),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What must hold for the episodes of any windows. cli/episodes.bats has those with known answers.
 */
#include "any_window.h"
#include "data/sleeps/sleeps.h"
#include "model/sum.h"
#include "util/text.h"
#include "view/why/episodes.h"
#include "view/why/json.h"
#include "view/why/search.h"
#include "json/put.h"

#define WINDOWS 40
#define FIRST_SECOND 100

struct store {
	struct window_store base;
	struct snapshot *windows[WINDOWS];
	size_t count;
	bool has_expired;
};

static void keep_window(struct window_store *base, const struct snapshot *window)
{
	struct store *store = (struct store *)base;

	store->windows[store->count++] = snapshot_copy(window, ALL_SECTIONS);
}

static struct snapshot *sum_windows(struct window_store *base, const struct span *span)
{
	struct store *store = (struct store *)base;
	struct sum sum = { 0 };

	pointers_for_each(window, store->windows, store->has_expired ? 0 : store->count) {
		struct instant middle = { window->start_ns + NS_PER_S / 2,
					  window->wall_ns + NS_PER_S / 2 };

		if (span_has_begun(span, middle) && !span_has_ended(span, middle))
			sum_add_copy(&sum, window, ALL_SECTIONS);
	}
	return sum_take(&sum);
}

static void free_store(struct window_store *base)
{
	struct store *store = (struct store *)base;

	for (size_t i = 0; i < store->count; i++)
		snapshot_free(store->windows[i]);
}

/* Generated durations are short, so a few are stretched. */
static struct snapshot *any_eventful_window(uint64_t second)
{
	struct snapshot *window = any_window(second, 20);

	snapshot_coalesce(window);
	for_each_row(row, task_rows(window)) {
		if (row->latency && !random_below(40)) {
			row->latency->max_ns = row->wall.wait_ns = random_duration(26, 29);
			row->latency->total_ns += row->latency->max_ns;
			row->latency->max_start_ns = window->start_ns;
		}
	}
	return window;
}

static void assert_sound(const struct why_report *report)
{
	const struct episodes *episodes = &report->episodes;

	assert_in_range(episodes->count, 0, MAX_EPISODES);
	array_for_each(episode, episodes->at, episodes->count) {
		autofree char *summary = episode_summary(episode);

		assert_true(episode == episodes->at || episode[-1].start_ns <= episode->start_ns);
		assert_true(episode->start_ns < episode->end_ns);
		assert_true(episode->snapshot->start_ns < episode->end_ns &&
			    episode->snapshot->end_ns > episode->start_ns);
		assert_int_equal(episode->finding.cause.ns, episode->lost_ns);
		assert_non_null(strstr(summary, time_text(episode->lost_ns).text));
	}
	json_object_put(why_report_encode(report));
}

static void any_windows_have_ordered_episodes_even_if_they_cannot_be_read_again(void **state)
{
	size_t found = 0;

	for (unsigned int seed = 1; seed <= 30; seed++) {
		struct store store = { { keep_window, sum_windows, .free = free_store },
				       .has_expired = seed % 5 == 0 };
		struct why_style style = { .search = search_new(&store.base) };
		struct filter target = { 0 };
		struct sum all = { 0 };
		struct why_report report;
		struct snapshot *sum;

		random_seed(seed);
		for (uint64_t second = FIRST_SECOND; second < FIRST_SECOND + WINDOWS; second++) {
			struct snapshot *window = any_eventful_window(second);

			search_add_window(&style, window, &target);
			sum_add(&all, window);
		}
		sum = sum_take(&all);
		report = why_report_make(sum, &target, &style);
		assert_sound(&report);
		found += report.episodes.count;
		why_report_release(&report);
		why_style_release(&style);
		snapshot_free(sum);
	}
	assert_true(found >= 30);
}

/* One thread waits for 1 ms in each second. In every 20th it waits longer, and longest in two. */
static uint64_t wait_in(uint64_t second)
{
	if (second == 30 || second == 590)
		return 300 * NS_PER_MS;
	return second % 20 == 10 ? (100 + second / 4) * NS_PER_MS : NS_PER_MS;
}

static struct snapshot *window_with_wait(uint64_t second)
{
	struct snapshot *window = empty_window(second);
	struct row row = row_blank(CLASS_TASK);

	row.name = "server";
	row.task.id = (struct task_id){ .tid = 1, .pid = 1 };
	row.slices = 1;
	row.wall.wait_ns = wait_in(second);
	row.latency = sleep_stats(window->start_ns, row.wall.wait_ns);
	rows_add(task_rows(window), &row);
	snapshot_coalesce(window);
	return window;
}

static struct episodes episodes_of_waits(size_t max_bytes)
{
	struct episode_finder *finder = finder_new(max_bytes);
	struct episodes episodes;

	for (uint64_t second = 0; second < 600; second++) {
		struct snapshot *window = window_with_wait(second);

		finder_add_window(finder, window, &(struct filter){ 0 });
		snapshot_free(window);
	}
	episodes = finder_list(finder);
	finder_free(finder);
	return episodes;
}

/* The finder fills up too soon to see that the waits are periodic, which shows that it forgets. */
static void a_full_finder_keeps_the_costliest_episodes_of_the_whole_time(void **state)
{
	struct episodes bounded = episodes_of_waits(3000), unbounded = episodes_of_waits(SIZE_MAX);

	assert_int_equal(unbounded.count, 0);
	assert_int_equal(bounded.count, MAX_EPISODES);
	assert_int_equal(bounded.at[0].lost_ns, wait_in(30));
	assert_string_equal(bounded.at[0].victim.name, "server");
	for (size_t i = 1; i < MAX_EPISODES; i++)
		assert_int_equal(bounded.at[i].lost_ns, wait_in(410 + 20 * i));
	episodes_release(&bounded);
	episodes_release(&unbounded);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			any_windows_have_ordered_episodes_even_if_they_cannot_be_read_again),
		cmocka_unit_test(a_full_finder_keeps_the_costliest_episodes_of_the_whole_time),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}

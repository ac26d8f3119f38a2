/* The properties that every section must have. Each test runs on each section in turn. */
#include "any_window.h"
#include "model/project.h"
#include "model/section.h"
#include "json/line.h"

#include <string.h>

#define SEEDS 40
#define MAX_WINDOWS 8
#define MAX_ENTRIES 60

static struct snapshot *window_of(enum section section, uint64_t second)
{
	struct snapshot *window = empty_window(second);

	for (size_t count = 1 + random_below(MAX_ENTRIES); count; count--)
		section_samples[section].add_entry(window);
	snapshot_coalesce(window);
	return window;
}

/* Frees both. */
static void assert_same(struct snapshot *wanted, struct snapshot *found)
{
	autofree char *wanted_text = as_json(wanted), *found_text = as_json(found);

	assert_string_equal(wanted_text, found_text);
}

/* Merges neighbours in a random order. */
static struct snapshot *merge_in_any_split(struct snapshot *const *windows, size_t count)
{
	size_t first = count > 1 ? 1 + random_below(count - 1) : 0;
	struct snapshot *earlier, *later;

	if (!first)
		return snapshot_copy(*windows, ALL_SECTIONS);
	earlier = merge_in_any_split(windows, first);
	later = merge_in_any_split(windows + first, count - first);
	snapshot_merge(earlier, later);
	snapshot_free(later);
	return earlier;
}

static void check_merge(enum section section)
{
	struct snapshot *windows[MAX_WINDOWS] = { 0 }, *in_order = snapshot_new();
	size_t count = 2 + random_below(MAX_WINDOWS - 1);
	uint64_t total = 0;

	for (size_t i = 0; i < count; i++) {
		windows[i] = window_of(section, i);
		total += section_samples[section].total(windows[i]);
		snapshot_append(in_order, windows[i], ALL_SECTIONS);
	}
	snapshot_coalesce(in_order);
	assert_int_not_equal(total, 0);
	assert_int_equal(section_samples[section].total(in_order), total);
	assert_same(in_order, merge_in_any_split(windows, count));
	for (size_t i = 0; i < count; i++)
		snapshot_free(windows[i]);
}

static struct snapshot *read_back(char *text)
{
	struct json_line line = { .wanted = ALL_SECTIONS };
	struct snapshot *window = NULL;

	for (char *next; (next = strsep(&text, "\n")) && *next;) {
		line.batch = window;
		json_read_line(&line, next, strlen(next));
		assert_null(line.problem);
		window = window ?: line.window;
	}
	return window;
}

static void check_round_trip(enum section section)
{
	struct snapshot *window = window_of(section, 0), *read;
	autofree char *text = NULL;

	if (random_below(2))
		snapshot_set_host(window);
	text = as_json(snapshot_copy(window, ALL_SECTIONS));
	read = read_back(text);
	assert_int_equal(section_samples[section].total(read),
			 section_samples[section].total(window));
	assert_same(window, read);
}

static uint64_t all_losses(const struct snapshot *snapshot)
{
	uint64_t count = 0;

	for (enum loss loss = 0; loss < LOSSES; loss++)
		count += snapshot->lost[loss];
	return count;
}

static void check_compaction(enum section section)
{
	struct snapshot *window = window_of(section, 0),
			*small = snapshot_copy(window, ALL_SECTIONS);
	size_t entries = snapshot_size(window).entries;

	snapshot_compact(small, 1 + random_below(MAX_ENTRIES), NULL);
	snapshot_evict(small, snapshot_size(small).bytes / (1 + random_below(8)));
	assert_int_equal(section_samples[section].total(small),
			 section_samples[section].total(window));
	if (snapshot_size(small).entries < entries)
		assert_true(all_losses(small) > all_losses(window));
	snapshot_group(small, random_below(BY(HOST) << 1));
	assert_int_equal(section_samples[section].total(small),
			 section_samples[section].total(window));
	snapshot_free(small);
	snapshot_free(window);
}

static void check_asking_for_everything(enum section section)
{
	const struct filter filter = { 0 };
	const struct query query = { CLASSES_ALL,
				     CLASSES_ALL,
				     CLASSES_ALL,
				     ALL_SECTIONS,
				     .chain_depth = MAX_FRAMES,
				     .sampling.chains = true,
				     .filter = &filter,
				     .keys = ~0U,
				     .optional = true };
	struct snapshot *window = window_of(section, 0),
			*asked = snapshot_copy(window, ALL_SECTIONS);

	assert_int_equal(snapshot_missing(asked, &query), 0);
	snapshot_project(asked, &query);
	snapshot_filter(asked, &filter);
	assert_same(window, asked);
}

static void check_clock_shift(enum section section)
{
	unsigned int seed = random_below(UINT32_MAX);
	struct snapshot *early, *late;

	random_seed(seed);
	early = window_of(section, 0);
	random_seed(seed);
	late = window_of(section, 7);
	snapshot_shift_clock(early, late->start_ns - early->start_ns);
	early->wall_ns = late->wall_ns;
	assert_same(late, early);
}

static void on_each_section(void **state)
{
	void (*check)(enum section) = *state;

	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		random_seed(seed);
		for_each_section(section)
			check(section);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		{ "windows merged in any split give one result", on_each_section,
		  .initial_state = check_merge },
		{ "JSON reads back as it was written", on_each_section,
		  .initial_state = check_round_trip },
		{ "compaction and grouping keep the total", on_each_section,
		  .initial_state = check_compaction },
		{ "a query for everything drops nothing", on_each_section,
		  .initial_state = check_asking_for_everything },
		{ "a shift of the clock moves every timestamp", on_each_section,
		  .initial_state = check_clock_shift },
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

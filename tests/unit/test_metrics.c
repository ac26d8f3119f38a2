/* Windows as Prometheus's series. */
#include "serve/metrics.h"
#include "unit.h"
#include "util/mem.h"
#include "util/text.h"

#include <string.h>

static bool only_kept_exists(const char *path)
{
	return strcmp(path, "/kept") == 0;
}

static const struct metrics_options two_cgroups = { .max_cgroups = 2,
						    .cgroup_exists = only_kept_exists };

static void add_waits(struct metrics *metrics, uint64_t end_ns, const char *cgroup,
		      struct stats *waits)
{
	struct snapshot *window = snapshot_new();
	struct row row = row_blank(CLASS_TASK);

	window->end_ns = end_ns;
	row.task.cgroup.path = cgroup;
	row.cpu_ns = NS_PER_S;
	row.latency = waits;
	snapshot_add_row(window, &row);
	metrics_add(metrics, window);
	snapshot_free(window);
}

static bool says(const struct metrics *metrics, const char *part)
{
	struct text_builder builder;
	autofree char *text = NULL;

	metrics_print(metrics, text_begin(&builder));
	text = text_end(&builder);
	return strstr(text, part);
}

static void each_bucket_counts_the_durations_below_its_edge(void **state)
{
	struct metrics *metrics = metrics_new(&two_cgroups);
	uint64_t durations[1000];

	random_seed(1);
	for (size_t i = 0; i < ARRAY_SIZE(durations); i++)
		durations[i] = random_duration(2, 36);
	add_waits(metrics, 0, "/kept", stats_of(durations, ARRAY_SIZE(durations)));
	for (uint64_t edge = 256; edge <= 1ULL << 32; edge *= 4) {
		autofree char *line = NULL;
		size_t below = 0;

		for (size_t i = 0; i < ARRAY_SIZE(durations); i++)
			below += durations[i] < edge;
		line = mem_format("le=\"%.10g\"} %zu\n", (double)edge / 1e9, below);
		assert_true(says(metrics, line));
	}
	assert_true(says(metrics, "le=\"+Inf\"} 1000\n"));
	metrics_free(metrics);
}

static void only_a_cgroup_that_is_long_gone_makes_room(void **state)
{
	struct metrics *metrics = metrics_new(&two_cgroups);

	add_waits(metrics, 0, "/kept", NULL);
	add_waits(metrics, 0, "/gone", NULL);
	add_waits(metrics, 1, "/new", NULL);
	add_waits(metrics, METRICS_KEEP_NS - 1, "/new", NULL);
	assert_true(says(metrics, "{cgroup=\"/gone\"} 1\n"));
	add_waits(metrics, METRICS_KEEP_NS, "/new", NULL);
	assert_false(says(metrics, "/gone"));
	assert_true(says(metrics, "{cgroup=\"/kept\"} 1\n"));
	assert_true(says(metrics, "{cgroup=\"/new\"} 1\n"));
	assert_true(says(metrics, "{cgroup=\"other\"} 2\n"));
	metrics_free(metrics);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_bucket_counts_the_durations_below_its_edge),
		cmocka_unit_test(only_a_cgroup_that_is_long_gone_makes_room),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

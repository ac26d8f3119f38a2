/* Profile reports and call graphs, on a profile with fixed numbers and on generated ones. */
#include "cmd/options/perf_events.h"
#include "sample_profile.h"
#include "unit.h"
#include "util/mem.h"
#include "util/text.h"
#include "view/view.h"

#include <linux/perf_event.h>
#include <string.h>

#define MAX_DEPTH 7

extern const struct format format_folded, format_hist, format_hist_csv;

static char *printed(struct view view, struct snapshot *snapshot)
{
	char *text;
	size_t size;

	view.report = REPORT_PROFILE;
	view.format = view.format ?: &format_hist;
	view.filter = &(struct filter){ 0 };
	if (!view.profile.spec.nr_keys)
		view.profile.spec.keys[view.profile.spec.nr_keys++] = DIM_SYMBOL;
	view.out = open_memstream(&text, &size);
	assert_int_equal(view_print(&view, snapshot), 0);
	fclose(view.out);
	snapshot_free(snapshot);
	return text;
}

static void expect(struct view view, const char *wanted)
{
	autofree char *text = printed(view, sample_profile());

	if (!strstr(text, wanted))
		fail_msg("wanted:\n%s\nin:\n%s", wanted, text);
}

static void a_group_has_a_column_for_each_member(void **state)
{
	struct view view = { .profile = { .samples = true, .periods = true }, .entries = 1 };

	expect(view,
	       "# Samples: 1K of events 'anon group { cpu-clock, page-faults }'\n"
	       "# Event count (approx.): 1000000040\n#\n"
	       "#         Overhead                   Samples                    Period  Symbol\n"
	       "# ................  ........................  ........................  ........\n"
	       "#\n"
	       "    80.00%  25.00%           800           1     800000000          10  [.] spin\n"
	       "# ... 2 more rows, with 20.00% and 75.00% of their own");
	view.profile.separator = "i";
	view.profile.spec.children = true;
	view.entries = 2;
	expect(view, "\n80.00%i25.00%i80.00%i25.00%i800i1i800000000i10i[.] sp.n\n");
	expect(view, "# ChildreniChildreniSelfiSelfiSamplesiSamplesiPeriodiPeriodiSymbol\n");
}

static void children_count_a_recursive_stack_once(void **state)
{
	expect((struct view){ .profile.spec.children = true },
	       "    20.00%  75.00%     0.00%   0.00%  [.] walk\n");
}

static void the_limit_keeps_a_row_that_is_large_in_any_event(void **state)
{
	expect((struct view){ .profile.percent_limit = 50 },
	       "[.] spin\n     5.00%  75.00%  [.] </script><img src=x onerror=alert(1)>;\"=\\x1b\n"
	       "# ... 1 more row, with 15.00% and 0.00%");
}

static void each_layout_draws_the_callers(void **state)
{
	struct view view = { .profile.chains = { CHAIN_FRACTAL, .threshold = 20 } };

	expect(view, "[.] spin\n"
		     "            |          \n"
		     "            |--60.00%--sixty\n"
		     "            |          main\n"
		     "            |          \n"
		     "            |--30.00%--thirty\n"
		     "            |          main\n"
		     "             --10.00%--[...]\n\n");
	view.profile.chains = (struct chain_style){ CHAIN_GRAPH, VALUE_COUNT, .limit = 1 };
	expect(view, "[.] spin\n            |          \n             --480--sixty\n"
		     "                       main\n\n");
	view.profile.chains = (struct chain_style){ CHAIN_FLAT, .threshold = 30 };
	expect(view, "[.] spin\n           48.00%\n                spin\n                sixty\n"
		     "                main\n\n    15.00%");
	view.profile.chains = (struct chain_style){ CHAIN_FOLDED, VALUE_PERIOD, .limit = 2 };
	view.profile.spec.callers_first = true;
	expect(view, "[.] spin\n480000000 main;sixty;spin\n240000000 main;thirty;spin\n    15.00%");
}

static void folded_and_csv_keep_names_in_their_fields(void **state)
{
	expect((struct view){ .format = &format_folded },
	       "app;main;ten;spin 80\napp;main;walk;walk;</script><img src=x "
	       "onerror=alert(1)>.\"=\\x1b 50\n");
	expect((struct view){ .format = &format_hist_csv },
	       "start_ns,end_ns,symbol,cpu-clock_percent,cpu-clock_samples,cpu-clock_period,"
	       "page-faults_percent,page-faults_samples,page-faults_period\n"
	       "0,1000000000,spin,80.000,800,800000000,25.000,1,10\n");
}

static struct snapshot *random_profile(void)
{
	struct snapshot *snapshot = snapshot_new();
	struct profile *profile =
		profile_like(&(struct profile){ .events = { { { "x", .period = 1 } }, 1 } });

	snapshot->profile = profile;
	snapshot->host = names_add(&snapshot->names, "db1");
	for (uint64_t left = 1 + random_below(60); left; left--) {
		struct stack stack = stack_blank();
		uint32_t frames[MAX_DEPTH];

		stack.comm = "app";
		stack.frames = frames;
		stack.depth = 1 + random_below(MAX_DEPTH);
		for (size_t i = 0; i < stack.depth; i++)
			frames[i] = profile_add_marker(
				profile, (char[]){ (char)('a' + random_below(4)), 0 });
		counts_add(profile_add_stack(profile, &stack),
			   &(struct count){ 1, random_duration(0, 12) }, 1);
	}
	return snapshot;
}

/* Checks that each level adds up to 100%. A level is the branches of one parent. */
static size_t check_levels(char *text)
{
	double sums[200] = { 0 };
	size_t branches[200] = { 0 }, levels = 0;

	for (char *line; (line = strsep(&text, "\n"));) {
		char *fork = strstr(line, "%--") ? strstr(line, "--") : NULL;
		size_t column = fork ? fork - line : 0;

		if (!fork && *line)
			continue;
		for (size_t deeper = column + 1; deeper < ARRAY_SIZE(sums); deeper++) {
			if (branches[deeper])
				assert_float_equal(sums[deeper], 100,
						   0.0051 * (double)branches[deeper]);
			levels += branches[deeper] != 0;
			sums[deeper] = 0;
			branches[deeper] = 0;
		}
		if (fork) {
			sums[column] += strtod(fork + 2, NULL);
			branches[column]++;
		}
	}
	return levels;
}

static void every_fractal_level_adds_up_to_100_percent(void **state)
{
	size_t levels = 0;

	random_seed(3);
	for (int round = 0; round < 500; round++) {
		struct view view = { .profile.chains = { CHAIN_FRACTAL, VALUE_PERCENT,
							 (double)random_below(45),
							 random_below(4) } };
		autofree char *text = NULL;

		view.profile.spec.children = random_below(2);
		view.profile.spec.callers_first = random_below(2);
		text = printed(view, random_profile());
		levels += check_levels(text);
	}
	assert_true(levels > 3000);
}

static void merged_profiles_keep_their_totals_and_hold_each_stack_once(void **state)
{
	random_seed(4);
	for (int round = 0; round < 200; round++) {
		struct snapshot *a = random_profile(), *b = random_profile(), *sum = snapshot_new();
		size_t distinct;

		snapshot_merge(sum, a);
		snapshot_merge(sum, b);
		distinct = sum->profile->nr_stacks;
		snapshot_merge(sum, a);
		assert_int_equal(sum->profile->nr_stacks, distinct);
		assert_int_equal(profile_total(sum->profile, 0).period,
				 2 * profile_total(a->profile, 0).period +
					 profile_total(b->profile, 0).period);
		snapshot_free(a);
		snapshot_free(b);
		snapshot_free(sum);
	}
}

static void events_are_read_as_perf_writes_them(void **state)
{
	struct perf_events events = { 0 };

	perf_events_parse(&events,
			  "cs:k, {cycles, L1-dcache-load-misses/freq=99/}:u,faults/period=5/u");
	assert_int_equal(events.count, 4);
	assert_string_equal(events.at[0].name, "cs:k");
	assert_true(events.at[0].no_user && !events.at[0].no_kernel);
	assert_int_equal(perf_events_group_size(&events, 0), 1);
	assert_int_equal(perf_events_group_size(&events, 1), 2);
	assert_int_equal(events.at[2].config, PERF_COUNT_HW_CACHE_L1D |
						      PERF_COUNT_HW_CACHE_OP_READ << 8 |
						      PERF_COUNT_HW_CACHE_RESULT_MISS << 16);
	assert_true(events.at[1].no_kernel && events.at[2].no_kernel && events.at[3].no_kernel);
	assert_int_equal(events.at[2].frequency, 99);
	assert_int_equal(events.at[3].period, 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_group_has_a_column_for_each_member),
		cmocka_unit_test(children_count_a_recursive_stack_once),
		cmocka_unit_test(the_limit_keeps_a_row_that_is_large_in_any_event),
		cmocka_unit_test(each_layout_draws_the_callers),
		cmocka_unit_test(folded_and_csv_keep_names_in_their_fields),
		cmocka_unit_test(every_fractal_level_adds_up_to_100_percent),
		cmocka_unit_test(merged_profiles_keep_their_totals_and_hold_each_stack_once),
		cmocka_unit_test(events_are_read_as_perf_writes_them),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}

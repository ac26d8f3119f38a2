/* Every format, on a snapshot with fixed numbers. */
#include "unit.h"
#include "util/text.h"
#include "view/view.h"

#include <string.h>

extern const struct format format_csv, format_perf, format_table;

#define MS 1000000ULL

static void add_work(struct snapshot *snapshot, enum row_class class, const char *name, int cpu,
		     uint64_t ns)
{
	struct row row = row_blank(class);

	row.name = name;
	row.cpu = cpu;
	row.id = class == CLASS_WORKQUEUE ? NO_ID : 3;
	row.queue = class == CLASS_WORKQUEUE ? "events" : NULL;
	row.runtime = stats_of((uint64_t[]){ ns, ns * 3 }, 2);
	row.runtime->max_start_ns = 5500 * MS;
	row.cpu_ns = row.runtime->self_ns;
	snapshot_add_row(snapshot, &row);
}

static struct snapshot *sample(unsigned int classes)
{
	struct snapshot *snapshot = snapshot_new();
	struct row task = row_blank(CLASS_TASK);

	snapshot->host = names_add(&snapshot->names, "db1");
	snapshot->start_ns = 5000 * MS;
	snapshot->end_ns = 7000 * MS;
	snapshot->wall_ns = 1769817600000 * MS;
	snapshot->measured.runtime = classes;
	*snapshot_cpu(snapshot, NULL, 1) =
		(struct cpu_time){ .cpu = 1, .parts = { 0, 0, 0, 2000 * MS } };
	*snapshot_cpu(snapshot, NULL, 0) =
		(struct cpu_time){ .parts = { 1000 * MS, 250 * MS, 125 * MS, 625 * MS } };
	add_work(snapshot, CLASS_SOFTIRQ, "NET_RX", 0, 100 * MS);
	add_work(snapshot, CLASS_SOFTIRQ, "NET_RX", 1, 10 * MS);
	add_work(snapshot, CLASS_WORKQUEUE, "a_function_with_a_very_long_name", 0, MS);
	add_work(snapshot, CLASS_IRQ, "=eth,\"0\"", 0, 1000);
	task.name = "yes";
	task.task.id.tid = task.task.id.pid = 42;
	task.cpu_ns = task.runtime_ns = 998 * MS;
	task.slices = 1234;
	if (classes & CLASS_BIT(CLASS_TASK))
		snapshot_add_row(snapshot, &task);
	return snapshot;
}

static void expect(struct view view, const char *wanted)
{
	struct snapshot *snapshot = sample(view.report == REPORT_TOP ? CLASSES_ALL : CLASSES_WORK);
	static const struct filter nothing;
	char *text;
	size_t size;

	view.filter = view.filter ?: &nothing;
	view.out = open_memstream(&text, &size);
	assert_int_equal(view_print(&view, snapshot), 0);
	fclose(view.out);
	if (!strstr(text, wanted))
		fail_msg("wanted:\n%s\nin:\n%s", wanted, text);
	free(text);
	snapshot_free(snapshot);
}

static void top_splits_the_cpus_and_counts_the_rows_left_out(void **state)
{
	expect((struct view){ REPORT_TOP, &format_table, .entries = 2 },
	       "2.00 s on 2 CPUs, 34.4% busy. Nothing lost.\n"
	       "From 2026-01-31T00:00:00.000Z to 00:00:02.000Z.\n"
	       "CPU    TASK SOFTIRQ     IRQ    IDLE  # task  = softirq  ! irq\n"
	       "  0   50.0%   12.5%    6.2%   31.2%  [################====!!          ]\n"
	       "  1    0.0%    0.0%    0.0%  100.0%  [                                ]\n"
	       "\n"
	       "  SELF  %CPU  COUNT  TID  CLASS    NAME\n"
	       "998 ms  49.9  1,234   42  task     yes\n"
	       "220 ms  11.0      4    -  softirq  NET_RX\n"
	       "... 2 more rows, with 2.00 ms in all (-E 0 shows every row)\n");
}

static void report_sums_the_cpus_and_keeps_names_whole(void **state)
{
	expect((struct view){ REPORT_RUNTIME, &format_table, .summary = true },
	       "2.00 s on 2 CPUs. Kernel work took 5.6% of CPU time. Nothing lost.\n"
	       "From 2026-01-31T00:00:00.000Z to 00:00:02.000Z.\n"
	       "   SELF  %CPU  COUNT      P50      P99      MAX  ASLEEP  CLASS      NAME\n"
	       " 220 ms  11.0      4  30.4 ms   300 ms   300 ms       -  softirq    NET_RX\n"
	       "2.00 ms   0.1      2  1.02 ms  3.00 ms  3.00 ms    0 ns  workqueue  "
	       "a_function_with_a_very_long_name\n"
	       "2.00 us   0.0      2   992 ns  3.00 us  3.00 us       -  irq        =eth,\"0\"\n"
	       "Longest: 300 ms, from 00:00:00.500Z, of NET_RX\n"
	       "Total: 3 rows, count 8, self 222 ms (11.1% of a CPU) in 2.00 s\n");
}

static void fields_sort_and_grouping_shape_the_table(void **state)
{
	struct view view = { REPORT_RUNTIME, &format_table, .by = BY(QUEUE) };

	view.sort = columns_named("name", view.report);
	view.fields = columns_named("name total", view.report);
	expect(view,
	       "NAME        TOTAL\n=eth,\"0\"  4.00 us\nNET_RX     440 ms\nevents    4.00 ms\n");
}

static void hist_draws_each_power_of_two(void **state)
{
	expect((struct view){ REPORT_RUNTIME, &format_table, .histograms = true },
	       "   512 ns .. 1.02 us            1 |########################################|\n"
	       "  1.02 us .. 2.05 us            0 |                                        |\n"
	       "  2.05 us .. 4.10 us            1 |########################################|\n");
}

static void csv_quotes_names_and_disarms_formulas(void **state)
{
	struct view view = { REPORT_RUNTIME, &format_csv, .repeats = true };

	view.fields = columns_named("name asleep rate count", view.report);
	expect(view, "start_ns,end_ns,name,asleep_ns,cpu_percent,count\n"
		     "5000000000,7000000000,NET_RX,,11.000,4\n"
		     "5000000000,7000000000,a_function_with_a_very_long_name,0,0.100,2\n"
		     "5000000000,7000000000,\"'=eth,\"\"0\"\"\",,0.000,2\n");
}

static void perf_has_a_row_for_each_cpu(void **state)
{
	expect((struct view){ .report = REPORT_RUNTIME, .format = &format_perf },
	       "  (s)NET_RX:3                    | 0001 |     40.000 ms |         2 |     30.000 ms |"
	       "          5.500000 s |          5.530000 s |\n"
	       "  (w)a_function_with_a_very_lon  | 0000 |      4.000 ms |");
	expect((struct view){ .report = REPORT_TOP, .format = &format_perf },
	       "        0        0  100.00       2000.000 ms  [swapper/1]\n"
	       "       42       42   49.90        998.000 ms  yes\n");
}

static void json_reports_its_filter_and_the_rows_left_out(void **state)
{
	struct filter filter = { .name = "net*" };
	struct view view = { REPORT_RUNTIME, &format_json, &filter, .entries = 1 };

	expect(view, "\"filter\":{\"name\":\"net*\"},");
	expect(view,
	       "\"cut\":{\"rows\":1,\"count\":2,\"total_ns\":40000000,\"self_ns\":20000000},");
	expect(view,
	       "\"work\":[{\"class\":\"softirq\",\"name\":\"NET_RX\",\"id\":3,\"cpu_ns\":200000000,"
	       "\"runtime\":{\"count\":2,\"total_ns\":400000000,\"self_ns\":200000000,"
	       "\"max_ns\":300000000,\"max_start_ns\":5500000000,\"p50_ns\":96468992,"
	       "\"p90_ns\":300000000,\"p99_ns\":300000000,\"p999_ns\":300000000,"
	       "\"hist\":[[92274688,100663296,1],[268435456,301989888,1]]},\"cpu\":0}]}\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(top_splits_the_cpus_and_counts_the_rows_left_out),
		cmocka_unit_test(report_sums_the_cpus_and_keeps_names_whole),
		cmocka_unit_test(fields_sort_and_grouping_shape_the_table),
		cmocka_unit_test(hist_draws_each_power_of_two),
		cmocka_unit_test(csv_quotes_names_and_disarms_formulas),
		cmocka_unit_test(perf_has_a_row_for_each_cpu),
		cmocka_unit_test(json_reports_its_filter_and_the_rows_left_out),
	};

	setenv("TZ", "UTC", 1);
	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}

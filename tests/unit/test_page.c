/* What a page keeps of its windows: however it is thinned, it stays bounded and no total changes.
 */
#include "any_window.h"
#include "data/sleeps/sleeps.h"
#include "util/text.h"
#include "view/page/axis.h"
#include "view/page/document.h"

#define DEPTH 12
#define HOT_PERIOD 5000

/* Its path has the digits of `number` in base 3, and ends in one of three leaves. */
static void add_path(struct profile *profile, uint64_t number, uint64_t period)
{
	struct stack stack = stack_blank();
	uint32_t frames[DEPTH];

	for (size_t i = 0; i < DEPTH; i++, number /= 3) {
		autofree char *name = mem_format("f%zu<%d>", i, (int)(number % 3));

		frames[i] = profile_add_frame(profile, &(struct frame){ name, .object = "/app" });
	}
	stack.comm = "app";
	stack.frames = frames;
	stack.depth = DEPTH;
	counts_add(profile_add_stack(profile, &stack), &(struct count){ 1, period }, 1);
}

static const char *name_of(const struct stack_table *table, uint32_t node)
{
	return table->symbols[table->nodes[node].symbol]->name;
}

static uint64_t period_under(const struct flame_data *data, const char *name, bool as_leaf)
{
	uint64_t period = 0;

	array_for_each(sample, (*data->lists)->at, (*data->lists)->count) {
		for (uint32_t at = sample->node; at;
		     at = as_leaf ? 0 : data->table->nodes[at].parent)
			period += strcmp(name_of(data->table, at), name) ? 0 : sample->count.period;
	}
	return period;
}

static void thinning_keeps_totals_leaves_and_heavy_paths(void **state)
{
	struct profile *profile = profile_like(&(struct profile){ .events.count = 1 });
	struct flame_samples samples = { 0 }, *list = &samples;
	struct stack_table table = { 0 };
	struct flame_data data = { &table, &list, 1 };
	struct stack_adder adder;
	uint64_t leaf_period;

	random_seed(1);
	add_path(profile, 0, HOT_PERIOD);
	for (int i = 0; i < 5000; i++)
		add_path(profile, 1 + random_below(531440), 1);
	adder = stack_adder_new(&table, profile);
	pointers_for_each(stack, profile->stacks, profile->nr_stacks)
		flame_samples_add(list, (struct flame_sample){ stack_adder_add(&adder, 0, stack),
							       .count = *stack->counts });
	leaf_period = period_under(&data, "f0<1>", true);
	flame_data_fit(&data, 1 << 20);
	assert_int_equal(period_under(&data, FRAME_THINNED, false), 0);
	for (size_t bytes = 40000; bytes > 2000; bytes /= 2) {
		flame_data_fit(&data, bytes);
		assert_in_range(document_measure(flame_data_write, &data), bytes / 4, bytes);
		assert_int_equal(period_under(&data, "app", false), HOT_PERIOD + 5000);
		assert_int_equal(period_under(&data, "f0<1>", true), leaf_period);
		assert_in_range(period_under(&data, FRAME_THINNED, false), 1, 5000);
	}
	stack_adder_release(&adder);
	stack_table_release(&table);
	profile_free(profile);
	free(samples.at);
}

static uint64_t running_ns(const struct time_axis *axis)
{
	uint64_t ns = 0;

	array_for_each(bucket, axis->buckets, axis->count) {
		array_for_each(cell, bucket->cells.at, bucket->cells.count)
			ns += cell->values.running_ns;
	}
	return ns;
}

static size_t count_keys(struct row_table *table)
{
	struct text_builder builder;
	autofree char *json = NULL;
	size_t count = 0;

	row_table_write(text_begin(&builder), table);
	json = text_end(&builder);
	for (const char *at = json + 1; (at = strchr(at, '[')); at++)
		count++;
	return count;
}

static void the_axis_stays_bounded_while_names_come_and_go(void **state)
{
	const struct view view = { .filter = &(struct filter){ 0 } };
	struct time_axis *axis = axis_new(&view);
	const uint64_t seconds = 5 * (uint64_t)MAX_BUCKETS, tasks = 20;
	uint64_t length_ns = 0;

	for (uint64_t second = 0; second < seconds; second++) {
		struct snapshot *window = empty_window(second + (second > 700 ? 100000 : 0));

		for (uint64_t i = 0; i < tasks; i++) {
			struct short_text name = count_text(second * tasks + i);
			struct row row = row_blank(CLASS_TASK);

			row.name = name.text;
			row.cpu_ns = 1 + i;
			snapshot_add_row(window, &row);
		}
		axis_add(axis, &view, window);
		snapshot_free(window);
	}
	array_for_each(bucket, axis->buckets, axis->count) {
		assert_in_range(bucket->end_ns - bucket->start_ns, NS_PER_S, 8 * NS_PER_S);
		length_ns += bucket->length_ns;
	}
	assert_int_equal(length_ns, seconds * NS_PER_S);
	assert_int_equal(running_ns(axis), seconds * tasks * (tasks + 1) / 2);
	assert_in_range(count_keys(&axis->store.rows), 1, (axis->count + 3) * MAX_BUCKET_ROWS);
	axis_free(axis);
}

static void a_sleep_counts_whole_where_it_ends(void **state)
{
	const struct view view = { .filter = &(struct filter){ 0 } };
	struct time_axis *axis = axis_new(&view);

	for (uint64_t second = 1; second <= 3; second++) {
		struct snapshot *window = empty_window(second);
		struct row row = row_blank(CLASS_TASK);

		row.name = "sleeper";
		row.task.id = (struct task_id){ .start_ns = 1, .tid = 7, .pid = 7 };
		row.sleep.kind = SLEEP_LOCK;
		row.sleep.open = second < 3;
		row.sleep.continued = second > 1;
		row.latency = sleep_stats(window->start_ns, second < 3 ? NS_PER_S : NS_PER_MS);
		rows_add(sleep_rows(window), &row);
		axis_add(axis, &view, window);
		snapshot_free(window);
	}
	assert_int_equal(axis->buckets[0].cells.count + axis->buckets[1].cells.count, 0);
	assert_int_equal(axis->buckets[2].cells.at->values.asleep_ns, 2001 * NS_PER_MS);
	assert_int_equal(axis->buckets[2].cells.at->values.max_ns, 2001 * NS_PER_MS);
	assert_null(axis->open_sleeps);
	axis_free(axis);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(thinning_keeps_totals_leaves_and_heavy_paths),
		cmocka_unit_test(the_axis_stays_bounded_while_names_come_and_go),
		cmocka_unit_test(a_sleep_counts_whole_where_it_ends),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Grouping, filtering and bounding snapshots. */
#include "model/filter.h"
#include "model/group.h"
#include "model/snapshot.h"
#include "unit.h"
#include "util/mem.h"

#include <stdio.h>

static struct row task(int pid, int tid, const char *name, uint64_t ns)
{
	struct row row = row_blank(CLASS_TASK);

	row.task.id.pid = pid;
	row.task.id.tid = tid;
	row.name = row.task.process = name;
	row.task.id.start_ns = row.task.id.process_start_ns = 1;
	row.cpu_ns = row.runtime_ns = ns;
	return row;
}

static void add(struct snapshot *snapshot, struct row row)
{
	snapshot_add_row(snapshot, &row);
}

static uint64_t cpu_time_of(const struct snapshot *snapshot)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < snapshot_nr_rows(snapshot); i++)
		sum += snapshot_row(snapshot, i)->cpu_ns;
	return sum;
}

static struct row random_row(void)
{
	static const char *const names[] = { "a", "b", "c", NULL };
	struct row row = row_blank(CLASS_IRQ + random_below(4));

	if (row.class == CLASS_TASK) {
		row = task((int)random_below(3), (int)random_below(5), "", 0);
		row.task.cgroup.path = names[random_below(4)];
	} else {
		row.cpu = (int)random_below(3);
		row.queue = row.class == CLASS_WORKQUEUE ? names[random_below(4)] : NULL;
	}
	row.name = names[random_below(3)];
	row.cpu_ns = random_duration(0, 30);
	row.latency = stats_of(&row.cpu_ns, 1);
	return row;
}

static void every_grouping_keeps_the_totals(void **state)
{
	for (unsigned int by = 1; by < 2 * BY(HOST); by++) {
		struct snapshot *snapshot = snapshot_new();
		uint64_t before, events = 0;

		random_seed(by);
		for (int i = 0; i < 60; i++)
			add(snapshot, random_row());
		before = cpu_time_of(snapshot);
		snapshot_group(snapshot, by);
		assert_int_equal(cpu_time_of(snapshot), before);
		for (size_t i = 0; i < snapshot_nr_rows(snapshot); i++) {
			events += snapshot_row(snapshot, i)->latency->count;
			assert_true(!i || row_compare_keys(snapshot_row(snapshot, i - 1),
							   snapshot_row(snapshot, i)) < 0);
		}
		assert_int_equal(events, 60);
		snapshot_free(snapshot);
	}
}

static void a_task_is_its_tid_start_and_exec_under_its_last_name(void **state)
{
	struct snapshot *snapshot = snapshot_new();
	struct row reused = task(7, 7, "other", 4), execed = task(7, 7, "cc1", 8);

	reused.task.id.start_ns = reused.task.id.process_start_ns = 99;
	execed.task.id.exec_id = 1;
	add(snapshot, execed);
	add(snapshot, task(7, 7, "sh", 1));
	add(snapshot, task(7, 7, "renamed", 2));
	add(snapshot, reused);
	snapshot_coalesce(snapshot);
	assert_int_equal(snapshot_nr_rows(snapshot), 3);
	assert_string_equal(snapshot_row(snapshot, 0)->name, "renamed");
	assert_int_equal(snapshot_row(snapshot, 0)->cpu_ns, 3);
	snapshot_group(snapshot, BY(PROCESS));
	assert_int_equal(snapshot_nr_rows(snapshot), 2);
	assert_string_equal(snapshot_row(snapshot, 0)->name, "cc1");
	assert_int_equal(snapshot_row(snapshot, 0)->cpu_ns, 11);
	snapshot_free(snapshot);
}

static void a_cgroup_filter_stops_at_a_slash(void **state)
{
	struct filter filter = { .cgroup = "/a/b" };
	struct row row = task(1, 1, "x", 1);

	row.task.cgroup.path = "/a/b";
	assert_true(filter_allows_keys(&filter, &row));
	row.task.cgroup.path = "/a/b/c";
	assert_true(filter_allows_keys(&filter, &row));
	row.task.cgroup.path = "/a/bc";
	assert_false(filter_allows_keys(&filter, &row));
	filter.cgroup = "/";
	assert_true(filter_allows_keys(&filter, &row));
}

static void a_name_is_a_glob_or_itself(void **state)
{
	assert_true(filter_allows_name(&(struct filter){ .name = "net_*" }, "NET_RX"));
	assert_true(filter_allows_name(&(struct filter){ .name = "[overflow]" }, "[overflow]"));
	assert_false(filter_allows_name(&(struct filter){ .name = "net" }, "NET_RX"));
}

static void bounding_keeps_the_time_and_the_big_and_living_tasks(void **state)
{
	struct snapshot *snapshot = snapshot_new();
	struct filter kept = { 0 };
	char name[32];

	add(snapshot, task(1, 1, "living", 1));
	for (int tid = 2; tid < 20002; tid++) {
		struct row row = task(tid, tid, name, tid == 50 ? 1000001 : 10);

		snprintf(name, sizeof(name), "name-%d", tid);
		row.exited = true;
		add(snapshot, row);
		snapshot_compact(snapshot, 256, NULL);
		assert_in_range(snapshot_nr_rows(snapshot), 1, 256 + 16);
	}
	assert_int_equal(cpu_time_of(snapshot), 1 + 1000001 + 19999 * 10);
	assert_in_range(snapshot->lost[LOSS_TASK_IDS], 20000 - 272, 20000);
	assert_int_equal(ids_parse(&kept.tids, "1,50"), 0);
	snapshot_filter(snapshot, &kept);
	assert_int_equal(snapshot_nr_rows(snapshot), 3);
	snapshot_for_each_row(row, snapshot)
		assert_true(row->overflow || row->cpu_ns == (row->task.id.tid == 1 ? 1 : 1000001));
	filter_release(&kept);
	snapshot_free(snapshot);
}

static void threads_of_a_chosen_process_keep_their_time_when_they_lose_their_ids(void **state)
{
	struct snapshot *snapshot = snapshot_new();
	struct filter chosen = { 0 };

	assert_int_equal(ids_parse(&chosen.pids, "1"), 0);
	for (int tid = 10; tid < 4010; tid++) {
		struct row row = task(1 + tid % 2, tid, "worker", 10);

		row.exited = row.whole_life = true;
		add(snapshot, row);
		snapshot_compact(snapshot, 256, &chosen);
	}
	snapshot_filter(snapshot, &chosen);
	assert_in_range(snapshot_nr_rows(snapshot), 1, 256 + 16);
	assert_int_equal(cpu_time_of(snapshot), 2000 * 10);
	filter_release(&chosen);
	snapshot_free(snapshot);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_grouping_keeps_the_totals),
		cmocka_unit_test(a_task_is_its_tid_start_and_exec_under_its_last_name),
		cmocka_unit_test(a_cgroup_filter_stops_at_a_slash),
		cmocka_unit_test(a_name_is_a_glob_or_itself),
		cmocka_unit_test(bounding_keeps_the_time_and_the_big_and_living_tasks),
		cmocka_unit_test(
			threads_of_a_chosen_process_keep_their_time_when_they_lose_their_ids),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

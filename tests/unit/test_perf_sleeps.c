/* Tests the sleeps of a perf.data, from tracepoints and from off-CPU samples. Times are in ns. */
#include "data/profile/profile.h"
#include "data/sleeps/sleeps.h"
#include "perf_file.h"
#include "perfdata/stream.h"
#include "play.h"
#include "unit.h"
#include "util/text.h"

#define ASLEEP 1
#define PREEMPTED 0x100
#define NET_RX 3
#define IN_HARDIRQ 0x08
#define MADE_UP_TIME (UINT64_MAX << 32)

#define trace(...) perf_file_trace(&file, (struct traced){ __VA_ARGS__ })

/* trace() leaves out the fields that an event does not have. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

static struct perf_file file;
static struct played played;

static void play(struct query query)
{
	static const struct symbol_paths symbols;

	perf_file_end(&file);
	played_free(played);
	played = play_bytes(file.bytes, file.size, &query, symbols);
	free(file.bytes);
	assert_non_null(played.sum);
}

static const struct row *task_row(int tid)
{
	for_each_row(row, snapshot_tasks(played.sum)) {
		if (row->task.id.tid == tid)
			return row;
	}
	fail_msg("no task %d", tid);
	return NULL;
}

/* A NULL waker matches an open sleep. */
static struct stats sleeps_of(int tid, enum row_class class, const char *waker)
{
	struct stats sum = { 0 };

	for_each_row(row, snapshot_sleeps(played.sum)) {
		if (row->task.id.tid == tid && row->sleep.waker_class == class &&
		    !text_compare(row->sleep.waker, waker)) {
			sum.count += row->latency->count;
			sum.total_ns += row->latency->total_ns;
		}
	}
	return sum;
}

/* Task 5 is woken by task 7, by a softirq in task 7, and by an IRQ that the file does not have. */
static void write_three_wakers(void)
{
	perf_file_begin(&file);
	trace(1000, 1, 0, SWITCH, .next = 7);
	trace(1000, 0, 5, SWITCH, .value = ASLEEP);
	trace(1400, 1, 7, WAKING, 5);
	trace(1410, 0, 0, SWITCH, .next = 5);
	trace(1500, 0, 5, SWITCH, .value = ASLEEP);
	trace(1690, 1, 7, SOFTIRQ_ENTRY, NET_RX);
	trace(1700, 1, 7, WAKING, 5);
	trace(1710, 1, 7, SOFTIRQ_EXIT, NET_RX);
	trace(1730, 0, 0, SWITCH, .next = 5);
	trace(1800, 0, 5, SWITCH, .value = ASLEEP);
	trace(1900, 1, 7, WAKING, 5, .flags = IN_HARDIRQ);
	trace(1905, 0, 0, SWITCH, .next = 5);
	trace(1950, 0, 5, SWITCH, .value = ASLEEP);
	trace(1999, 1, 7, SWITCH, .value = PREEMPTED);
}

static void a_waker_is_never_the_task_that_an_interrupt_found_in_any_intervals(void **state)
{
	for (uint64_t interval_ns = 0; interval_ns < 400; interval_ns += 37) {
		struct query query = query_for_everything();

		query.interval_ns = interval_ns;
		write_three_wakers();
		play(query);
		assert_int_equal(sleeps_of(5, CLASS_TASK, "task7").total_ns, 400);
		assert_int_equal(sleeps_of(5, CLASS_TASK, "task7").count, 1);
		assert_int_equal(sleeps_of(5, CLASS_SOFTIRQ, "NET_RX").total_ns, 200);
		assert_int_equal(sleeps_of(5, CLASS_IRQ, ROW_UNKNOWN).total_ns, 100);
		assert_int_equal(sleeps_of(5, CLASS_NONE, NULL).total_ns, 50);
		assert_int_equal(task_row(5)->wall.asleep_ns, 750);
		assert_int_equal(task_row(5)->wall.wait_ns, 45);
		assert_int_equal(task_row(5)->runtime_ns, 205);
		assert_int_equal(task_row(5)->wall.lifetime_ns, 1000);
		assert_int_equal(task_row(7)->wall.interrupted_ns, 20);
	}
}

static void a_sleep_without_a_wakeup_is_counted_and_reported(void **state)
{
	perf_file_begin(&file);
	trace(1000, 0, 5, SWITCH, .value = ASLEEP);
	trace(1300, 0, 0, SWITCH, .next = 5);
	play(query_for_everything());
	assert_int_equal(sleeps_of(5, CLASS_UNKNOWN, ROW_UNKNOWN).total_ns, 300);
	assert_int_equal(played.sum->lost[LOSS_WAKEUPS], 1);
}

static void a_task_that_is_woken_on_its_way_to_sleep_has_waited(void **state)
{
	perf_file_begin(&file);
	trace(1000, 0, 0, SWITCH, .next = 5);
	trace(1100, 1, 7, WAKING, 5);
	trace(1101, 0, 5, SWITCH, .value = ASLEEP);
	trace(1300, 0, 0, SWITCH, .next = 5);
	play(query_for_everything());
	assert_int_equal(task_row(5)->wall.asleep_ns, 0);
	assert_int_equal(task_row(5)->wall.wait_ns, 199);
}

static void a_task_that_is_preempted_on_its_way_to_sleep_and_then_woken_has_waited(void **state)
{
	perf_file_begin(&file);
	trace(1000, 0, 0, SWITCH, .next = 5);
	trace(1100, 0, 5, SWITCH, .value = PREEMPTED, .next = 7);
	trace(1200, 0, 7, WAKING, 5);
	trace(1300, 0, 7, SWITCH, .value = ASLEEP, .next = 5);
	play(query_for_everything());
	assert_int_equal(task_row(5)->wall.asleep_ns, 0);
	assert_int_equal(task_row(5)->wall.wait_ns, 200);
}

static void sleeps_and_runs_are_events_on_request(void **state)
{
	struct query query = query_for_everything();
	uint64_t ns[STATES] = { 0 };

	query.optional = false;
	query.sections = SECTION(EVENTS);
	query.events = CLASS_BIT(CLASS_TASK);
	query.states = STATE(ASLEEP) | STATE(RUNNING);
	write_three_wakers();
	play(query);
	array_for_each(event, played.events->at, played.events->count)
		ns[event->state] +=
			event->row.task.id.tid == 5 ? event->end_ns - event->start_ns : 0;
	assert_int_equal(ns[STATE_ASLEEP], 749);
	assert_int_equal(ns[STATE_RUNNING], 205);
	assert_int_equal(ns[STATE_WAITING], 0);
}

/* Thread 21 of process 20 is named "holder". HEADER_SAMPLE_TIME ends at the made-up time. */
static void begin_off_cpu_file(uint64_t fields)
{
	const struct {
		uint32_t pid, tid;
		char comm[8];
	} comm = { 20, 21, "holder" };

	perf_file_begin(&file);
	perf_file_event(&file, 50,
			(struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
						  .config = PERF_COUNT_SW_CPU_CLOCK,
						  .sample_period = 10 });
	perf_file_event(&file, 51,
			(struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
						  .config = PERF_COUNT_SW_BPF_OUTPUT,
						  .sample_type = fields });
	perf_file_record(&file, RECORD_FEATURE, (uint64_t[]){ 21, 1000, MADE_UP_TIME }, 24);
	perf_file_record(&file, PERF_RECORD_SAMPLE, (uint64_t[]){ 50, 20 * NS_PER_S }, 16);
	perf_file_sideband(&file, PERF_RECORD_COMM, 0, &comm, sizeof(comm), 20 * NS_PER_S + 1);
}

static void add_raw_sample(uint64_t time, uint32_t first_id, uint32_t second_id, uint64_t period)
{
	const struct {
		uint64_t id, time;
		uint32_t size, ids[2];
		uint64_t period, depth, chain[3], cgroup;
		uint32_t padding;
	} __attribute__((packed)) sample = { 51,
					     time,
					     60,
					     { first_id, second_id },
					     period,
					     3,
					     { PERF_CONTEXT_USER, 0x1000, 0x2000 } };

	perf_file_record(&file, PERF_RECORD_SAMPLE, &sample, sizeof(sample));
}

static uint64_t time_asleep_of_holder(void)
{
	const struct profile *profile = played.sum->profile;
	uint64_t ns = 0;

	assert_string_equal(profile->events.at[1].name, EVENT_OFF_CPU);
	assert_int_equal(played.sum->lost[LOSS_BAD_RECORDS] + played.sum->lost[LOSS_OFF_CPU], 0);
	assert_in_range(snapshot_length(played.sum), 1, 2 * NS_PER_S);
	pointers_for_each(stack, profile->stacks, profile->nr_stacks) {
		if (stack->state == STATE_ASLEEP && stack->task.id.tid == 21 &&
		    stack->task.id.pid == 20 && strcmp(stack->comm, "holder") == 0)
			ns += stack->counts[1].period;
	}
	return ns;
}

static void off_cpu_sums_at_the_end_of_the_file_are_read(void **state)
{
	const uint64_t sample[] = { 51,	   0x1000, 21ULL << 32 | 20,  MADE_UP_TIME,
				    700,   3,	   PERF_CONTEXT_USER, 0x1000,
				    0x2000 };

	begin_off_cpu_file(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD |
			   PERF_SAMPLE_CALLCHAIN);
	perf_file_record(&file, PERF_RECORD_SAMPLE, sample, sizeof(sample));
	play(query_for_everything());
	assert_int_equal(time_asleep_of_holder(), 700);
}

static void off_cpu_samples_in_raw_data_are_read_with_their_ids_in_either_order(void **state)
{
	begin_off_cpu_file(PERF_SAMPLE_RAW);
	add_raw_sample(21 * NS_PER_S, 21, 20, 5000);
	add_raw_sample(MADE_UP_TIME, 20, 21, 30);
	play(query_for_everything());
	assert_int_equal(time_asleep_of_holder(), 5030);
}

static void a_profile_of_cpu_time_says_that_it_left_out_off_cpu_samples(void **state)
{
	struct query query = query_for_everything();

	query.sampling.keeps_events = false;
	begin_off_cpu_file(PERF_SAMPLE_RAW);
	add_raw_sample(MADE_UP_TIME, 20, 21, 30);
	play(query);
	assert_int_equal(played.sum->profile->events.count, 1);
	assert_int_equal(profile_total(played.sum->profile, 0).samples, 1);
	assert_int_equal(played.sum->lost[LOSS_OFF_CPU], 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_waker_is_never_the_task_that_an_interrupt_found_in_any_intervals),
		cmocka_unit_test(a_sleep_without_a_wakeup_is_counted_and_reported),
		cmocka_unit_test(a_task_that_is_woken_on_its_way_to_sleep_has_waited),
		cmocka_unit_test(
			a_task_that_is_preempted_on_its_way_to_sleep_and_then_woken_has_waited),
		cmocka_unit_test(sleeps_and_runs_are_events_on_request),
		cmocka_unit_test(off_cpu_sums_at_the_end_of_the_file_are_read),
		cmocka_unit_test(
			off_cpu_samples_in_raw_data_are_read_with_their_ids_in_either_order),
		cmocka_unit_test(a_profile_of_cpu_time_says_that_it_left_out_off_cpu_samples),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}

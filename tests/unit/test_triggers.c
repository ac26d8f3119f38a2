/* Which sleeps and runs meet a condition of --save-on, in windows of one second. */
#include "unit.h"

#include "cmd/triggers/detector.h"
#include "data/sleeps/sleeps.h"

#define START_MS 1000000
#define WINDOW_MS 1000

/* Its times count from the start of the recording. */
struct nap {
	int start_ms;
	int ms;
	enum sleep_kind kind;
	const char *call;
	int born_ms; /* of a new thread; by default it is the one old thread */
	enum sleep_resource resource;
	bool idle;
};

#define TIMER(start, length) (start), (length), SLEEP_TIMER, .call = "clock_nanosleep"

static uint64_t at(int ms)
{
	return (START_MS + ms) * NS_PER_MS;
}

static struct row thread_born(int born_ms)
{
	struct row row = row_blank(CLASS_TASK);

	row.name = "worker";
	row.task.id = (struct task_id){ .start_ns = born_ms ? at(born_ms) : 1,
					.tid = 7 + born_ms,
					.pid = 7 + born_ms };
	return row;
}

static void add_part(struct snapshot *window, const struct nap *nap)
{
	uint64_t start_ns = at(nap->start_ms), end_ns = at(nap->start_ms + nap->ms);
	uint64_t from_ns = MAX(start_ns, window->start_ns), to_ns = MIN(end_ns, window->end_ns);
	struct row row = thread_born(nap->born_ms);

	if (from_ns >= to_ns)
		return;
	row.sleep = (struct sleep){ .call = nap->call,
				    .kind = nap->kind,
				    .resource = nap->resource,
				    .idle = nap->idle,
				    .open = end_ns > to_ns,
				    .continued = start_ns < from_ns };
	row.latency = sleep_stats(from_ns, to_ns - from_ns);
	rows_add(sleep_rows(window), &row);
}

/* Lists each report as START+LENGTH in milliseconds, with dots if the incident is open. */
static void list_incident(const struct incident *incident, void *text)
{
	sprintf(strchr(text, '\0'), "%s%d+%d%s", *(char *)text ? " " : "",
		(int)(incident->start_ns / NS_PER_MS - START_MS),
		(int)(incident->length_ns / NS_PER_MS), incident->is_open ? "..." : "");
}

/* The thread computes whenever it is not asleep. */
static struct snapshot *window_at(int ms, const struct nap *naps)
{
	struct snapshot *window = snapshot_new();
	struct row thread = thread_born(0);

	window->start_ns = at(ms);
	window->end_ns = at(ms + WINDOW_MS);
	for (const struct nap *nap = naps; nap->ms; nap++)
		add_part(window, nap);
	snapshot_coalesce(window);
	for_each_row(row, snapshot_sleeps(window))
		thread.wall.asleep_ns += row->latency->total_ns;
	thread.runtime_ns = WINDOW_MS * NS_PER_MS - thread.wall.asleep_ns;
	rows_add(task_rows(window), &thread);
	return window;
}

static void expect_in(const char *expected, const char *text, int seconds, const struct nap *naps)
{
	struct condition condition = condition_parse(text);
	char found[256] = "";
	struct detector detector = { &condition, &(struct filter){ 0 },
				     .sink = { list_incident, found } };

	for (int ms = 0; ms < seconds * 1000; ms += WINDOW_MS) {
		struct snapshot *window = window_at(ms, naps);

		detector_add_window(&detector, window);
		snapshot_free(window);
	}
	detector_release(&detector);
	free(condition.name);
	assert_string_equal(found, expected);
}

#define expect(expected, text, ...)                                                                \
	expect_in(expected, text, 300, (const struct nap[]){ __VA_ARGS__, { 0 } })

static void a_sleep_is_joined_across_windows(void **state)
{
	expect("2500+1500... 2500+2200", "sleep>1s", { 2500, 2200, SLEEP_DISK, .call = "fsync" });
	expect("2600+900", "sleep>800ms", { 2600, 900, SLEEP_DISK, .call = "fsync" });
	expect("", "sleep>900ms", { 2600, 900, SLEEP_DISK, .call = "fsync" });
	expect("", "other:sleep>800ms", { 2600, 900, SLEEP_DISK, .call = "fsync" });
}

static void an_imposed_sleep_always_counts(void **state)
{
	expect("1100+400 2100+400", "sleep>300ms", { 1100, 400, SLEEP_LOCK, .call = "flock" },
	       { 2100, 400, SLEEP_LOCK, "futex", .born_ms = 2000, .resource = RESOURCE_MUTEX });
}

static void a_wait_for_work_never_counts(void **state)
{
	expect("", "worker:sleep>300ms", { 1100, 400, SLEEP_NETWORK, .call = "epoll_wait" },
	       { 2100, 400, SLEEP_LOCK, .call = "futex" },
	       { 3100, 400, SLEEP_NETWORK, "accept4", .idle = true },
	       { 4100, 400, SLEEP_NETWORK, "recvfrom", .resource = RESOURCE_SERVER_SOCKET });
}

static void a_periodic_timer_is_routine(void **state)
{
	expect("", "sleep>1s", { TIMER(-59990, 60000) }, { TIMER(20, 60000) },
	       { TIMER(60030, 60000) }, { TIMER(125000, 60000) });
	expect("", "sleep>1s", { TIMER(20, 60000) }, { TIMER(60030, 60000) });
	expect("1100+400", "sleep>300ms", { TIMER(1100, 400) }, { TIMER(1510, 400) },
	       { TIMER(9100, 400) });
}

/* The longest of each window is not its first. */
static void a_periodic_timer_is_routine_in_windows_of_several_periods(void **state)
{
	expect("", "worker:sleep>200ms", { TIMER(-240, 250) }, { TIMER(20, 250) },
	       { TIMER(280, 250) }, { TIMER(540, 260) });
	expect("2540+260", "sleep>200ms", { TIMER(2020, 250) }, { TIMER(2280, 250) },
	       { TIMER(2540, 260) }, { TIMER(3020, 250) }, { TIMER(3280, 270) });
	expect("540+260", "worker:sleep>200ms", { TIMER(-240, 250) }, { TIMER(20, 100) },
	       { TIMER(130, 150) }, { TIMER(540, 260) });
}

static void a_rare_timer_counts_each_time(void **state)
{
	expect("2100+400 90100+400", "sleep>300ms", { TIMER(-50, 100) }, { TIMER(2100, 400) },
	       { 3000, 80000, SLEEP_NETWORK, .call = "epoll_wait" }, { TIMER(90100, 400) });
}

static void new_threads_and_waits_for_children_count_only_if_picked(void **state)
{
	const struct nap naps[] = { { TIMER(1100, 400), .born_ms = 1099 },
				    { TIMER(2100, 400), .born_ms = 2099 },
				    { 3100, 400, SLEEP_CHILD, .call = "wait4" },
				    { 0 } };

	expect_in("", "sleep>300ms", 5, naps);
	expect_in("1100+400 3100+400", "work*:sleep>300ms", 5, naps);
	expect("5000+600", "worker:sleep>500ms",
	       { 5000, 600, SLEEP_CHILD, .call = "rt_sigsuspend" });
}

static void an_open_run_adds_up_until_a_sleep(void **state)
{
	expect_in("0+2000... 3000+2000... 3000+3000...", "run>1500ms", 6,
		  (const struct nap[]){ { TIMER(2100, 1) }, { 0 } });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sleep_is_joined_across_windows),
		cmocka_unit_test(an_imposed_sleep_always_counts),
		cmocka_unit_test(a_wait_for_work_never_counts),
		cmocka_unit_test(a_periodic_timer_is_routine),
		cmocka_unit_test(a_periodic_timer_is_routine_in_windows_of_several_periods),
		cmocka_unit_test(a_rare_timer_counts_each_time),
		cmocka_unit_test(new_threads_and_waits_for_children_count_only_if_picked),
		cmocka_unit_test(an_open_run_adds_up_until_a_sleep),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* --keep-size on a generated machine: what is thinned, what is exact, and what the files take. */
#include "any_window.h"
#include "data/sleeps/sleeps.h"
#include "file/recorder.h"
#include "file/recording.h"
#include "file/tail.h"
#include "model/sum.h"
#include "util/text.h"

#include <errno.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#define THREADS 40
#define REDIS 1
#define EVENTS_PER_SECOND 20
#define MAX_SECONDS 400
#define AMPLE_BYTES 1000000000

struct machine {
	char path[32];
	struct recorder *recorder;
	size_t seconds;
	struct snapshot *windows[MAX_SECONDS]; /* as they were measured */
	unsigned int versions[THREADS + 1];    /* each changes a detail of a thread */
	uint64_t events;
	uint64_t peak_bytes;
};

static struct row thread_of(const struct machine *machine, int tid)
{
	struct row row = row_blank(CLASS_TASK);

	row.name = tid == REDIS ? "redis" : machine->versions[tid] & 1 ? "renamed" : "worker";
	row.task.id = (struct task_id){ .start_ns = 7919 * (uint64_t)tid, .tid = tid, .pid = tid };
	row.task.ppid = machine->versions[tid] & 2 ? 1 : 2;
	return row;
}

static void add_sleep(const struct machine *machine, struct snapshot *window, int tid,
		      const char *call, uint64_t ns)
{
	struct row row = thread_of(machine, tid);
	struct stack stack = stack_blank();
	const char *place = machine->versions[tid] & 4 ? "wait_here" : "wait_there";

	row.sleep.kind = SLEEP_TIMER;
	row.sleep.call = stack.call = call;
	row.sleep.open = row.sleep.continued = ns == NS_PER_S;
	row.sleep.idle = machine->versions[tid] & 8;
	row.latency = sleep_stats(window->start_ns, ns);
	rows_add(sleep_rows(window), &row);
	stack.comm = row.name;
	stack.task = row.task;
	stack.frames = (uint32_t[]){ profile_add_marker(window->profile, place) };
	stack.depth = 1;
	*profile_add_stack(window->profile, &stack) =
		(struct count){ machine->versions[tid] & 16 ? 2 : 1, ns };
}

static void add_thread(const struct machine *machine, struct snapshot *window, int tid,
		       uint64_t run_ns)
{
	struct row row = thread_of(machine, tid);

	row.runtime_ns = row.cpu_ns = run_ns;
	row.slices = run_ns > 0;
	row.wall = (struct wall_split){ .lifetime_ns = NS_PER_S, .asleep_ns = NS_PER_S - run_ns };
	rows_add(task_rows(window), &row);
	add_sleep(machine, window, tid, "epoll_wait", row.wall.asleep_ns);
}

static void add_event(struct machine *machine, const struct snapshot *window, const char *call,
		      uint64_t ns)
{
	struct trace_event event = { thread_of(machine, REDIS), window->start_ns,
				     window->start_ns + ns, window->wall_ns,
				     .state = call ? STATE_ASLEEP : STATE_WAITING };
	struct events *events = NULL;

	event.row.sleep.call = call;
	event.row.sleep.kind = call ? SLEEP_TIMER : SLEEP_NONE;
	events_add(&events, &event);
	assert_int_equal(recorder_add_events(machine->recorder, events), 0);
	events_free(events);
	machine->events++;
}

/* Half of the threads never wake. With `changes`, some change or vanish in their sleep. */
static struct snapshot *next_window(struct machine *machine, uint64_t redis_ns, bool changes)
{
	struct snapshot *window = empty_window(machine->seconds);

	window->profile->keys = BY(THREAD);
	add_thread(machine, window, REDIS, redis_ns + random_below(NS_PER_MS));
	for (int tid = REDIS + 1; tid <= THREADS; tid++) {
		if (changes && !random_below(8))
			machine->versions[tid] ^= 1 << random_below(5);
		if (!changes || random_below(10 * THREADS))
			add_thread(machine, window, tid, tid % 2 ? random_below(NS_PER_MS) : 0);
	}
	for (int i = 0; i < EVENTS_PER_SECOND; i++)
		add_event(machine, window, i % 2 ? "epoll_wait" : NULL,
			  (i % 2 ? 30 * NS_PER_MS : NS_PER_MS) + random_below(NS_PER_MS));
	return window;
}

static uint64_t bytes_on_disk(const struct machine *machine)
{
	autofree char *pattern = mem_format("%s*", machine->path);
	uint64_t bytes = 0;
	struct stat info;
	glob_t found;

	assert_int_equal(glob(pattern, 0, NULL, &found), 0);
	pointers_for_each(path, found.gl_pathv, found.gl_pathc)
		bytes += stat(path, &info) ? 0 : info.st_size;
	globfree(&found);
	return bytes;
}

static void record(struct machine *machine, struct snapshot *window)
{
	snapshot_coalesce(window);
	machine->windows[machine->seconds++] = window;
	assert_int_equal(recorder_add_window(machine->recorder, window), 0);
	machine->peak_bytes = MAX(machine->peak_bytes, bytes_on_disk(machine));
}

static void start(struct machine *machine, uint64_t keep_s, uint64_t keep_bytes)
{
	random_seed(1);
	*machine = (struct machine){ .path = "/tmp/kwork-test-XXXXXX" };
	close(mkstemp(machine->path));
	machine->recorder =
		recorder_open(&(struct recorder_options){ .path = machine->path,
							  .force = true,
							  .live = true,
							  .keep_ns = keep_s * NS_PER_S,
							  .keep_bytes = keep_bytes },
			      &(struct origin){ .host = "db1", .wall_ns = 1800000001 * NS_PER_S });
}

static void release(struct machine *machine)
{
	unlink(machine->path);
	for (size_t i = 0; i < machine->seconds; i++)
		snapshot_free(machine->windows[i]);
}

static char *sorted_json(struct snapshot *window)
{
	window->lost[LOSS_THINNED_EVENTS] = 0;
	snapshot_coalesce(window);
	profile_sort(&window->profile);
	return as_json(window);
}

struct contents {
	size_t first_second;
	size_t windows;
	uint64_t lengths_ns[MAX_SECONDS]; /* of the window that has each second */
	uint64_t events;
	uint64_t long_events;
	uint64_t thinned_events;
	bool is_size_limited;
};

/* Each window must be the sum of the measured ones that it covers. Frees it. */
static void check_window(const struct machine *machine, struct snapshot *window,
			 struct contents *contents)
{
	size_t first = window->start_ns / NS_PER_S - 1, end = window->end_ns / NS_PER_S - 1;
	autofree char *wanted = NULL, *found = NULL;
	struct sum sum = { 0 };

	contents->first_second = contents->windows++ ? contents->first_second : first;
	contents->thinned_events += window->lost[LOSS_THINNED_EVENTS];
	for (size_t second = first; second < end; second++) {
		contents->lengths_ns[second] = snapshot_length(window);
		sum_add_copy(&sum, machine->windows[second], ALL_SECTIONS);
	}
	wanted = sorted_json(sum_take(&sum));
	found = sorted_json(window);
	assert_string_equal(found, wanted);
}

static struct contents read_and_check(const struct machine *machine)
{
	struct progress progress = { .hidden = true };
	struct recording *recording = recording_open(machine->path, &progress);
	struct source *source = &recording->file.source;
	struct contents contents = { .is_size_limited = recording->file.is_size_limited };
	enum source_status status;
	struct snapshot *next;

	recording_begin(recording, ALL_SECTIONS);
	while ((status = source->next(source, &next)) == SOURCE_WINDOW || status == SOURCE_BATCH) {
		if (status == SOURCE_WINDOW) {
			check_window(machine, next, &contents);
			continue;
		}
		contents.events += next->events->count;
		array_for_each(event, next->events->at, next->events->count)
			contents.long_events += event_reaches(event, 100 * NS_PER_MS);
		snapshot_free(next);
	}
	assert_int_equal(status, SOURCE_LAST);
	source->close(source);
	for (size_t second = contents.first_second; second < machine->seconds; second++)
		assert_true(contents.lengths_ns[second]);
	return contents;
}

static uint64_t record_calm_minutes(struct machine *machine, uint64_t keep_bytes, bool changes)
{
	start(machine, 3600, keep_bytes);
	while (machine->seconds < 130)
		record(machine, next_window(machine, 0, changes));
	assert_int_equal(recorder_close(machine->recorder, true), 0);
	return bytes_on_disk(machine);
}

static void with_room_to_spare_only_sleepers_are_omitted_and_they_are_restored(void **state)
{
	struct machine machine;
	struct contents contents;
	uint64_t whole_bytes = record_calm_minutes(&machine, 0, false);

	release(&machine);
	assert_in_range(record_calm_minutes(&machine, AMPLE_BYTES, false), 1,
			whole_bytes * 17 / 20);
	release(&machine);
	record_calm_minutes(&machine, AMPLE_BYTES, true);
	contents = read_and_check(&machine);
	assert_int_equal(contents.windows, machine.seconds);
	assert_int_equal(contents.events, machine.events);
	release(&machine);
}

static void a_calm_machine_is_thinned_to_the_rate_and_stalls_keep_their_seconds(void **state)
{
	const uint64_t bytes_per_second = 600;
	struct machine machine;
	struct contents contents;

	start(&machine, 3600, 3600 * bytes_per_second);
	while (machine.seconds < 300) {
		struct snapshot *window =
			next_window(&machine, machine.seconds == 102 ? 967 * NS_PER_MS : 0, false);

		if (machine.seconds == 200) {
			add_event(&machine, window, "nanosleep", 398 * NS_PER_MS);
			add_sleep(&machine, window, REDIS, "nanosleep", 398 * NS_PER_MS);
		}
		if (machine.seconds == 250)
			add_event(&machine, window, NULL, 250 * NS_PER_MS);
		record(&machine, window);
	}
	assert_int_equal(recorder_close(machine.recorder, true), 0);
	contents = read_and_check(&machine);
	assert_in_range(machine.peak_bytes, 240 * bytes_per_second, 300 * bytes_per_second);
	assert_in_range(contents.windows, 10, 100);
	assert_int_equal(contents.lengths_ns[102], NS_PER_S);
	assert_int_equal(contents.lengths_ns[200], NS_PER_S);
	assert_int_equal(contents.lengths_ns[250], NS_PER_S);
	assert_int_equal(contents.long_events, 2);
	assert_in_range(contents.events, 2, machine.events / 10);
	assert_int_equal(contents.events + contents.thinned_events, machine.events);
	release(&machine);
}

static void a_long_stall_has_its_first_seconds_and_its_last_on_their_own(void **state)
{
	struct machine machine;
	struct contents contents;

	start(&machine, 3600, 3600ULL * 200);
	while (machine.seconds < 90) {
		struct snapshot *window = next_window(&machine, 0, false);
		struct rows *sleeps = sleep_rows(window);

		if (machine.seconds >= 50 && machine.seconds < 67)
			add_sleep(&machine, window, REDIS, "write", NS_PER_S);
		if (machine.seconds == 67) {
			add_sleep(&machine, window, REDIS, "write", 5 * NS_PER_MS);
			sleeps->at[sleeps->count - 1].sleep.continued = true;
		}
		record(&machine, window);
	}
	assert_int_equal(recorder_close(machine.recorder, true), 0);
	contents = read_and_check(&machine);
	assert_int_equal(contents.lengths_ns[50], NS_PER_S);
	assert_int_equal(contents.lengths_ns[52], NS_PER_S);
	assert_true(contents.lengths_ns[60] > NS_PER_S);
	assert_int_equal(contents.lengths_ns[67], NS_PER_S);
	release(&machine);
}

static void a_long_read_is_unusual_only_for_a_client(void **state)
{
	struct machine machine;
	struct contents contents;

	start(&machine, 3600, 3600ULL * 200);
	while (machine.seconds < 90) {
		struct snapshot *window = next_window(&machine, 0, false);
		struct rows *sleeps = sleep_rows(window);

		if (machine.seconds == 50 || machine.seconds == 70) {
			struct sleep *read;

			add_sleep(&machine, window, REDIS, "recvfrom", 800 * NS_PER_MS);
			read = &sleeps->at[sleeps->count - 1].sleep;
			read->kind = SLEEP_NETWORK;
			read->resource =
				machine.seconds == 50 ? RESOURCE_SERVER_SOCKET : RESOURCE_NONE;
		}
		record(&machine, window);
	}
	assert_int_equal(recorder_close(machine.recorder, true), 0);
	contents = read_and_check(&machine);
	assert_true(contents.lengths_ns[50] > NS_PER_S);
	assert_int_equal(contents.lengths_ns[70], NS_PER_S);
	release(&machine);
}

/* Redis has a new kind of sleep in every second, so none can be merged. */
static void the_cap_holds_when_thinning_is_not_enough_and_the_file_says_so(void **state)
{
	const uint64_t cap = 400000;
	struct machine machine;
	struct contents contents;

	start(&machine, 3600, cap);
	while (machine.seconds < 250) {
		struct snapshot *window = next_window(&machine, 0, true);
		autofree char *call = mem_format("call%zu", machine.seconds);

		add_sleep(&machine, window, REDIS, call, 300 * NS_PER_MS);
		record(&machine, window);
	}
	assert_in_range(machine.peak_bytes, cap / 2, cap - cap / 32);
	assert_true(read_and_check(&machine).is_size_limited);
	assert_int_equal(recorder_close(machine.recorder, true), 0);
	contents = read_and_check(&machine);
	assert_true(contents.is_size_limited);
	assert_in_range(contents.first_second, 1, 200);
	release(&machine);
}

static void a_tail_has_the_last_batches_that_fit(void **state)
{
	struct machine machine;
	uint64_t bytes = record_calm_minutes(&machine, AMPLE_BYTES, true);

	assert_int_equal(tail_keep(machine.path, bytes / 4), -ENODATA);
	assert_int_equal(bytes_on_disk(&machine), bytes);
	assert_int_equal(tail_keep(machine.path, bytes * 3 / 4), 0);
	assert_in_range(bytes_on_disk(&machine), bytes / 2, bytes * 3 / 4);
	assert_int_equal(read_and_check(&machine).first_second, 60);
	release(&machine);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			with_room_to_spare_only_sleepers_are_omitted_and_they_are_restored),
		cmocka_unit_test(
			a_calm_machine_is_thinned_to_the_rate_and_stalls_keep_their_seconds),
		cmocka_unit_test(the_cap_holds_when_thinning_is_not_enough_and_the_file_says_so),
		cmocka_unit_test(a_long_stall_has_its_first_seconds_and_its_last_on_their_own),
		cmocka_unit_test(a_long_read_is_unusual_only_for_a_client),
		cmocka_unit_test(a_tail_has_the_last_batches_that_fit),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}

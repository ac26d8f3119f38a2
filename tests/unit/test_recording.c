/* Recordings of generated windows: written, read back, merged, cut and damaged. */
#include "any_window.h"
#include "file/recorder.h"
#include "file/replay.h"
#include "file/rollup.h"
#include "model/snapshot.h"
#include "unit.h"
#include "util/mem.h"
#include "util/text.h"
#include "util/units.h"
#include "json/line.h"
#include "json/window.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FILES 3
#define MAX_WINDOWS 8

static const struct filter no_filter;
static const struct query everything = {
	.runtime = CLASSES_ALL,
	.latency = CLASSES_ALL,
	.events = CLASSES_ALL,
	.keys = BY_QUEUE_KEYS | BY(CGROUP) | BY(USER) | BY(CMDLINE),
	.sections = ALL_SECTIONS,
	.sampling.chains = true,
	.filter = &no_filter,
	.optional = true,
};

struct file {
	char path[32];
	uint64_t keep_ns;
	struct recorder *recorder;
};

static void file_begin(struct file *file, const struct snapshot *first)
{
	struct origin origin = { .host = "db1", .wall_ns = first->wall_ns };

	*file = (struct file){ .path = "/tmp/kwork-test-XXXXXX", .keep_ns = file->keep_ns };
	close(mkstemp(file->path));
	file->recorder = recorder_open(
		&(struct recorder_options){
			.path = file->path, .force = true, .live = true, .keep_ns = file->keep_ns },
		&origin);
	assert_non_null(file->recorder);
}

/* NULL if it fails. */
static struct snapshot *read_all(const char **paths)
{
	const struct file_settings files = { .paths = paths };
	struct source *source = replay_open(&everything, &files);
	struct snapshot *window = NULL;

	if (source) {
		assert_int_equal(source->start(source), 0);
		source->next(source, &window);
		source->close(source);
	}
	return window;
}

static void check_one_split(void)
{
	struct snapshot *merged = snapshot_new();
	const char *paths[FILES + 1] = { 0 };
	struct file files[FILES] = { 0 };
	autofree char *wanted = NULL, *found = NULL;
	size_t used = 0;

	for (uint64_t second = 0, count = 1 + random_below(MAX_WINDOWS); second < count; second++) {
		struct snapshot *window = any_window(second, 200);
		struct file *file = &files[random_below(FILES)];

		if (!file->recorder)
			file_begin(file, window);
		assert_int_equal(recorder_add_window(file->recorder, window), 0);
		snapshot_merge(merged, window);
		snapshot_free(window);
	}
	for (struct file *file = files; file < files + FILES; file++) {
		if (file->recorder) {
			assert_int_equal(recorder_close(file->recorder, true), 0);
			paths[used++] = file->path;
		}
	}
	wanted = as_json(merged);
	found = as_json(read_all(paths));
	for (size_t i = 0; i < used; i++)
		unlink(paths[i]);
	assert_string_equal(found, wanted);
}

static void windows_written_in_any_split_read_back_as_their_merge(void **state)
{
	for (unsigned int seed = 0; seed < 15; seed++) {
		random_seed(seed);
		check_one_split();
	}
}

/* The merge of the windows from `first` to before `end`, as JSON. */
static char *merge_of(struct snapshot *const *windows, size_t first, size_t end)
{
	struct snapshot *merged = snapshot_new();

	for (size_t i = first; i < end; i++)
		snapshot_merge(merged, windows[i]);
	return as_json(merged);
}

static void check_kept(const struct file *file, struct snapshot *const *windows, size_t count)
{
	struct snapshot *sum = read_all((const char *[]){ file->path, NULL });
	size_t keep = file->keep_ns / NS_PER_S, held = snapshot_length(sum) / NS_PER_S;
	autofree char *wanted = merge_of(windows, count - held, count), *found = NULL;

	assert_in_range(held, MIN(keep, count), keep + keep / 8 + 1);
	sum->lost[LOSS_CUT_FILES] = 0;
	found = as_json(sum);
	assert_string_equal(found, wanted);
}

static void with_keep_the_last_windows_read_back_before_and_after_the_join(void **state)
{
	for (unsigned int seed = 0; seed < 6; seed++) {
		struct snapshot *windows[150];
		struct file file = { 0 };
		size_t count;

		random_seed(seed);
		file.keep_ns = (1 + random_below(100)) * NS_PER_S;
		count = 1 + random_below(ARRAY_SIZE(windows));
		for (size_t i = 0; i < count; i++) {
			windows[i] = any_window(i, 2);
			if (!i)
				file_begin(&file, windows[i]);
			assert_int_equal(recorder_add_window(file.recorder, windows[i]), 0);
			if (!random_below(30))
				check_kept(&file, windows, i + 1);
		}
		assert_int_equal(recorder_close(file.recorder, true), 0);
		check_kept(&file, windows, count);
		unlink(file.path);
		for (size_t i = 0; i < count; i++)
			snapshot_free(windows[i]);
	}
}

/* Each stack repeats its cgroup's path, so few of them make a long line. */
static void a_window_too_long_to_read_back_is_folded_until_it_fits(void **state)
{
	struct snapshot *window = any_window(0, 1), *sum;
	struct stack stack = *window->profile->stacks[0];
	autofree char *cgroup = mem_format("%16000d", 0);
	struct file file = { 0 };

	stack.task.cgroup.path = cgroup;
	for (stack.task.id.tid = 1; stack.task.id.tid <= 8500; stack.task.id.tid++)
		*profile_add_stack(window->profile, &stack) =
			(struct count){ 1, stack.task.id.tid };
	file_begin(&file, window);
	assert_int_equal(recorder_add_window(file.recorder, window), 0);
	assert_int_equal(recorder_close(file.recorder, true), 0);
	sum = read_all((const char *[]){ file.path, NULL });
	unlink(file.path);
	assert_non_null(sum);
	assert_in_range(sum->lost[LOSS_FOLDED_SAMPLES], 1, 8000);
	assert_int_equal(profile_total(sum->profile, 0).period,
			 profile_total(window->profile, 0).period);
	snapshot_free(window);
	snapshot_free(sum);
}

static void add_task_with(struct snapshot *window, int id)
{
	struct row task = row_blank(CLASS_TASK);

	task.task.id.tid = task.task.id.pid = id;
	snapshot_add_row(window, &task);
}

static void add_culprit_with(struct snapshot *window, int id)
{
	struct row culprit = row_blank(CLASS_TASK);

	culprit.task.id.tid = culprit.task.id.pid = id;
	culprit.latency = any_waits(window->start_ns);
	blame_add_culprit(window->blame, &culprit);
}

static void add_stack_with(struct snapshot *window, int id)
{
	struct stack stack = *window->profile->stacks[0];

	stack.task.id.tid = id;
	profile_add_stack(window->profile, &stack);
}

/* Each window has `count` entries, of which `fresh` were not in the one before. */
static size_t windows_in_a_sum(void (*add)(struct snapshot *, int), int count, int fresh)
{
	struct rollup rollup = { 0 };
	bool due = false;

	for (int second = 0; !due; second++) {
		struct snapshot *window;

		random_seed(1);
		window = any_window(second, 1);
		for (int i = 1; i <= count; i++)
			add(window, second * fresh + i);
		due = rollup_add_window(&rollup, window, 0);
		snapshot_free(window);
	}
	snapshot_free(rollup.sum.snapshot);
	return rollup.windows;
}

static void a_sum_ends_early_only_if_its_entries_do_not_repeat(void **state)
{
	void (*const kinds[])(struct snapshot *, int) = { add_task_with, add_culprit_with,
							  add_stack_with };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		assert_int_equal(windows_in_a_sum(kinds[i], 1000, 1000), 13);
		assert_int_equal(windows_in_a_sum(kinds[i], 1000, 50), 60);
	}
	assert_int_equal(windows_in_a_sum(add_task_with, 10000, 0), 60);
}

static uint64_t total_ns(const struct snapshot *snapshot)
{
	uint64_t sum = profile_total(snapshot->profile, 0).period;

	snapshot_for_each_row(row, snapshot)
		sum += row->cpu_ns + (row->latency ? row->latency->total_ns : 0);
	for (size_t i = 0; i < snapshot->blame->nr_victims; i++) {
		const struct victim *victim = &snapshot->blame->victims[i];

		sum += victim->row.latency->total_ns;
		for (size_t culprit = 0; culprit < victim->nr_culprits; culprit++)
			sum += victim->culprits[culprit].latency->total_ns;
	}
	return sum;
}

static void add_stranger(struct snapshot *window, int id)
{
	autofree char *name = mem_format("name%d", id);
	struct row work = row_blank(CLASS_WORKQUEUE);
	struct stack stack = *window->profile->stacks[0];

	work.name = id % 2 ? name : "work";
	work.queuer = name;
	work.runtime = any_stats(window->start_ns);
	work.cpu_ns = work.runtime->self_ns;
	snapshot_add_row(window, &work);
	add_culprit_with(window, id);
	stack.frames = (uint32_t[]){ 0, profile_add_marker(window->profile, name), 1 };
	stack.depth = 3;
	stack.comm = id % 2 ? name : stack.comm;
	*profile_add_stack(window->profile, &stack) = (struct count){ 1 + random_below(9), id };
}

static void folding_keeps_to_the_size_and_the_totals_and_is_counted(void **state)
{
	for (unsigned int seed = 0; seed < 20; seed++) {
		struct snapshot *window;
		size_t max_bytes;
		uint64_t before;

		random_seed(seed);
		window = any_window(0, 20);
		for (int id = 1; id <= 1000; id++)
			add_stranger(window, id);
		before = total_ns(window);
		max_bytes = snapshot_size(window).bytes / (3 + random_below(10));
		snapshot_evict(window, max_bytes);
		assert_in_range(snapshot_size(window).bytes, max_bytes / 8, max_bytes);
		assert_int_equal(total_ns(window), before);
		assert_true(window->lost[LOSS_FOLDED_ROWS] && window->lost[LOSS_FOLDED_SAMPLES]);
		assert_true(window->lost[LOSS_FOLDED_SAMPLES] <=
			    profile_total(window->profile, 0).samples);
		snapshot_free(window);
	}
}

/* A small recording, where each window's member ends, and the windows' sums so far. */
struct sample {
	unsigned char bytes[1 << 14];
	size_t size;
	size_t ends[FILES];
	char *sums[FILES];
	int saved_stderr;
};

static int make_sample(void **state)
{
	struct sample *sample = *state = mem_alloc(1, sizeof(*sample));
	struct snapshot *merged = snapshot_new();
	struct file file = { 0 };
	int fd = -1;

	random_seed(1);
	for (size_t i = 0; i < FILES; i++) {
		struct snapshot *window = any_window(i, 1), *copy = snapshot_new();

		if (!i)
			file_begin(&file, window);
		recorder_add_window(file.recorder, window);
		if (!i) {
			fd = open(file.path, O_RDONLY | O_CLOEXEC);
			unlink(file.path);
		}
		sample->ends[i] = lseek(fd, 0, SEEK_END);
		snapshot_merge(merged, window);
		snapshot_merge(copy, merged);
		sample->sums[i] = as_json(copy);
		snapshot_free(window);
	}
	recorder_close(file.recorder, true);
	sample->size = pread(fd, sample->bytes, sizeof(sample->bytes), 0);
	snapshot_free(merged);
	close(fd);
	/* Each bad file gets its message. */
	sample->saved_stderr = dup(STDERR_FILENO);
	return freopen("/dev/null", "w", stderr) ? 0 : -1;
}

static int free_sample(void **state)
{
	struct sample *sample = *state;

	dup2(sample->saved_stderr, STDERR_FILENO);
	for (size_t i = 0; i < FILES; i++)
		free(sample->sums[i]);
	free(sample);
	return 0;
}

/* Returns how many windows these bytes and then zeros give, each of which must be right. */
static size_t windows_in(const struct sample *sample, size_t size, size_t zeros, bool *ends_early)
{
	int fd = memfd_create("recording", 0);
	autofree char *path = mem_format("/proc/self/fd/%d", fd), *found = NULL;
	struct snapshot *sum;
	size_t count;

	assert_int_equal(write(fd, sample->bytes, size), size);
	assert_int_equal(ftruncate(fd, (off_t)(size + zeros)), 0);
	sum = read_all((const char *[]){ path, NULL });
	close(fd);
	if (!sum)
		return 0;
	count = snapshot_length(sum) / NS_PER_S;
	*ends_early = sum->lost[LOSS_CUT_FILES];
	sum->lost[LOSS_CUT_FILES] = 0;
	found = as_json(sum);
	assert_in_range(count, 1, FILES);
	assert_string_equal(found, sample->sums[count - 1]);
	return count;
}

static void a_file_cut_at_any_byte_gives_its_complete_intervals(void **state)
{
	const struct sample *sample = *state;

	for (size_t size = 0, complete = 0; size < sample->size; size++) {
		complete += complete < FILES && size == sample->ends[complete];
		for (size_t zeros = 0; zeros <= (size % 3 ? 0 : 512); zeros += 512) {
			bool ends_early = true;

			assert_in_range(windows_in(sample, size, zeros, &ends_early), complete,
					complete + 1);
			/* The last bytes of gzip's own trailer are zeros. */
			assert_true(ends_early || (zeros && size + 4 > sample->size));
		}
	}
}

static void a_flipped_bit_never_gives_a_wrong_or_short_result_in_silence(void **state)
{
	struct sample *sample = *state;

	for (size_t at = 0; at < sample->size; at++) {
		unsigned char bit = 1 << random_below(8);
		bool ends_early = false;
		size_t count;

		sample->bytes[at] ^= bit;
		count = windows_in(sample, sample->size, 0, &ends_early);
		assert_true(!count || count == FILES || ends_early);
		sample->bytes[at] ^= bit;
	}
}

static void a_mangled_line_is_read_or_refused_with_a_place(void **state)
{
	static const char bytes[] = "{}[]\",:\\0 9e-.ntu";
	const char *line = ((const struct sample *)*state)->sums[FILES - 1];
	size_t length = strlen(line) - 1, refused = 0;

	for (int round = 0; round < 5000; round++) {
		autofree char *copy = strndup(line, length);
		struct json_line read = { .wanted = ALL_SECTIONS };

		for (uint64_t edits = 1 + random_below(3); edits; edits--)
			copy[random_below(length)] = bytes[random_below(sizeof(bytes))];
		json_read_line(&read, copy, length);
		assert_true(read.problem_at <= length && !(read.problem && read.window));
		refused += read.problem != NULL;
		snapshot_free(read.window);
		snapshot_free(read.batch);
	}
	assert_in_range(refused, 1000, 4999);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(windows_written_in_any_split_read_back_as_their_merge),
		cmocka_unit_test(with_keep_the_last_windows_read_back_before_and_after_the_join),
		cmocka_unit_test(a_window_too_long_to_read_back_is_folded_until_it_fits),
		cmocka_unit_test(folding_keeps_to_the_size_and_the_totals_and_is_counted),
		cmocka_unit_test(a_sum_ends_early_only_if_its_entries_do_not_repeat),
		cmocka_unit_test_setup_teardown(a_file_cut_at_any_byte_gives_its_complete_intervals,
						make_sample, free_sample),
		cmocka_unit_test_setup_teardown(
			a_flipped_bit_never_gives_a_wrong_or_short_result_in_silence, make_sample,
			free_sample),
		cmocka_unit_test_setup_teardown(a_mangled_line_is_read_or_refused_with_a_place,
						make_sample, free_sample),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}

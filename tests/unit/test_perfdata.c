/* Tests the perf.data reader on files whose results are known. Times are in nanoseconds. */
#include "perf_file.h"
#include "perfdata/stream.h"
#include "play.h"
#include "unit.h"
#include "util/mem.h"
#include "util/text.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define ASLEEP 1
#define PREEMPTED 0x100
#define NET_RX 3

#define trace_to(to, ...) perf_file_trace(to, (struct traced){ __VA_ARGS__ })
#define trace(...) trace_to(&file, __VA_ARGS__)

/* trace() leaves out the fields that an event does not have. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

static struct symbol_paths symbols;
static struct perf_file file; /* the file that a test is writing */
static struct played played;  /* the result of the last play() */

static void play(const struct query *query)
{
	struct query everything = query_for_everything();

	perf_file_end(&file);
	played_free(played);
	played = play_bytes(file.bytes, file.size, query ?: &everything, symbols);
	free(file.bytes);
	assert_non_null(played.sum);
}

static const struct row *row_named(const struct row *rows, size_t count, const char *name)
{
	static struct stats none;
	static const struct row absent = { .runtime = &none, .latency = &none };

	for (size_t i = 0; i < count; i++) {
		if (text_compare(rows[i].name, name) == 0)
			return &rows[i];
	}
	return &absent;
}

static const struct row *row_of(const char *name)
{
	const struct rows *work = snapshot_work(played.sum), *tasks = snapshot_tasks(played.sum);
	const struct row *row = row_named(work->at, work->count, name);

	return row->name ? row : row_named(tasks->at, tasks->count, name);
}

static void interrupts_nest_share_a_line_and_count_from_the_first_raise(void **state)
{
	perf_file_begin(&file);
	trace(1000, 0, 7, SOFTIRQ_RAISE, NET_RX);
	trace(1040, 0, 7, SOFTIRQ_RAISE, NET_RX);
	trace(1050, 0, 7, SOFTIRQ_ENTRY, NET_RX);
	trace(1100, 0, 7, IRQ_ENTRY, 11, .name = "eth0");
	trace(1103, 0, 7, IRQ_EXIT, 11, 0);
	trace(1104, 0, 7, IRQ_ENTRY, 11, .name = "usb");
	trace(1124, 0, 7, IRQ_EXIT, 11, 1);
	trace(1250, 0, 7, SOFTIRQ_EXIT, NET_RX);
	play(NULL);
	assert_int_equal(row_of("NET_RX")->latency->total_ns, 50);
	assert_int_equal(row_of("NET_RX")->runtime->total_ns, 200);
	assert_int_equal(row_of("NET_RX")->runtime->self_ns, 177);
	assert_int_equal(row_of("eth0")->runtime->unhandled, 1);
	assert_int_equal(row_of("usb")->runtime->total_ns, 20);
	assert_memory_equal(played.sum->cpus->at->parts, ((uint64_t[]){ 51, 177, 23, 0 }), 32);
	assert_int_equal(played.events->count, 3);
	assert_int_equal(played.events->at[2].latency_ns, 50);
}

static void a_work_item_sleeps_and_ends_on_another_cpu(void **state)
{
	const struct row *item;

	perf_file_begin(&file);
	trace(1000, 1, 0, WORK_QUEUE, 0xa0, 0xf00);
	trace(1030, 0, 9, WORK_START, 0xa0, 0xf00);
	trace(1130, 0, 9, SWITCH, .value = ASLEEP, .next = 0);
	trace(2130, 1, 0, SWITCH, .next = 9);
	trace(2150, 1, 9, WORK_END, 0xa0);
	trace(2155, 1, 9, SWITCH, .value = ASLEEP, .next = 0);
	play(NULL);
	item = row_of("kernel+0xf00");
	assert_int_equal(item->latency->total_ns, 30);
	assert_int_equal(item->runtime->total_ns, 1120);
	assert_int_equal(item->runtime->self_ns, 120);
	assert_int_equal(item->runtime->asleep_ns, 1000);
	assert_int_equal(item->cpu_ns, 120);
	assert_int_equal(row_of("task9")->cpu_ns, 35);
	assert_int_equal(played.sum->lost[LOSS_KERNEL_SYMBOLS], 1);
}

static void run_item(uint64_t start, uint64_t function)
{
	trace(start, 0, 9, WORK_START, 0xa0, function);
	trace(start + 5, 0, 9, WORK_END, 0xa0);
}

static void assert_waits(const char *name, uint64_t count, uint64_t total_ns, uint64_t max_ns)
{
	const struct stats *waits = row_of(name)->latency;

	assert_non_null(waits);
	assert_int_equal(waits->count, count);
	assert_int_equal(waits->total_ns, total_ns);
	assert_int_equal(waits->max_ns, max_ns);
	assert_true(stats_hist_is_whole(waits));
}

static void an_item_queued_just_before_it_starts_has_two_waits(void **state)
{
	perf_file_begin(&file);
	trace(1000, 1, 0, WORK_QUEUE, 0xa0, 0xf00);
	trace(1500, 1, 0, WORK_QUEUE, 0xa0, 0xf00);
	run_item(1510, 0xf00);
	run_item(1520, 0xf00);
	play(NULL);
	assert_waits("kernel+0xf00", 2, 510 + 20, 510);
}

/* The start after the second enqueue ends the first wait only if another start follows. */
static void play_requeued_item(const struct query *query, uint64_t second_start)
{
	perf_file_begin(&file);
	trace(1000, 1, 0, WORK_QUEUE, 0xa0, 0xf00);
	trace(1500, 1, 0, WORK_QUEUE, 0xa0, 0xf00);
	run_item(1510, 0xf00);
	if (second_start)
		run_item(second_start, 0xf00);
	trace(5 * NS_PER_MS, 1, 0, WORK_QUEUE, 0xb0, 0xf00);
	play(query);
}

static void the_event_of_a_requeued_item_has_its_whole_latency_or_none(void **state)
{
	struct query query = query_for_everything();

	play_requeued_item(&query, 1520);
	assert_int_equal(played.events->at[0].latency_ns, 510);
	assert_int_equal(played.events->at[1].latency_ns, 20);
	play_requeued_item(&query, 0);
	assert_int_equal(played.events->at[0].latency_ns, 10);

	query.events_min_ns = 100;
	play_requeued_item(&query, 1520);
	assert_int_equal(played.events->count, 1);
	assert_int_equal(played.events->at[0].latency_ns, 510);
	play_requeued_item(&query, 0);
	assert_null(played.events);

	/* A window ends between the two runs. */
	query.events_min_ns = 0;
	query.interval_ns = 1000;
	play_requeued_item(&query, 2500);
	assert_false(played.events->at[0].has_latency);
}

static void an_item_queued_before_each_start_keeps_every_wait(void **state)
{
	perf_file_begin(&file);
	trace(1000, 1, 0, WORK_QUEUE, 0xa0, 0xf00);
	for (uint64_t at = 1100; at <= 1300; at += 100) {
		trace(at, 1, 0, WORK_QUEUE, 0xa0, 0xf00);
		run_item(at + 10, 0xf00);
	}
	run_item(1320, 0xf00);
	play(NULL);
	assert_non_null(row_of("kernel+0xf00")->latency);
	assert_int_equal(row_of("kernel+0xf00")->latency->count, 4);
}

/* The first enqueue is cancelled, and the third comes while the item runs. */
static void a_cancelled_enqueue_adds_no_wait(void **state)
{
	perf_file_begin(&file);
	trace(1000, 1, 0, WORK_QUEUE, 0xa0, 0xf00);
	trace(5000, 1, 0, WORK_QUEUE, 0xa0, 0xf00);
	trace(5010, 0, 9, WORK_START, 0xa0, 0xf00);
	trace(5020, 1, 0, WORK_QUEUE, 0xa0, 0xf00);
	trace(5030, 0, 9, WORK_END, 0xa0);
	run_item(5050, 0xf00);
	play(NULL);
	assert_waits("kernel+0xf00", 2, 10 + 30, 30);
}

/* A flush's barrier is on the stack, and starts with no workqueue_queue_work event. */
static void an_item_does_not_inherit_the_wait_of_another_at_its_address(void **state)
{
	perf_file_begin(&file);
	trace(1000, 1, 0, WORK_QUEUE, 0xa0, 0xf00);
	run_item(9000, 0xba0);
	play(NULL);
	assert_null(row_of("kernel+0xba0")->latency);
}

/* The task ran and slept in between, on a CPU that the file does not cover. */
static void a_second_wakeup_restarts_a_wait_unless_the_task_was_preempted(void **state)
{
	perf_file_begin(&file);
	trace(1000, 0, 6, WAKING, 5, 1);
	trace(9000, 0, 6, WAKING, 5, 0);
	trace(9010, 0, 6, SWITCH, .value = PREEMPTED, .next = 5);
	trace(9100, 0, 5, WAKING, 6, 0);
	trace(9200, 0, 5, SWITCH, .value = ASLEEP, .next = 6);
	play(NULL);
	assert_waits("task5", 1, 10, 10);
	assert_waits("task6", 1, 190, 190);
}

static void a_task_woken_on_its_cpu_waits_only_if_no_other_wakeup_follows(void **state)
{
	perf_file_begin(&file);
	trace(1000, 0, 0, SWITCH, .next = 5);
	trace(1100, 1, 0, WAKING, 5, 0);
	trace(1101, 0, 5, SWITCH, .value = ASLEEP, .next = 0);
	trace(1108, 0, 0, SWITCH, .next = 5);
	trace(1200, 1, 0, WAKING, 5, 0);
	trace(1300, 0, 5, SWITCH, .value = ASLEEP, .next = 0);
	trace(9000, 1, 0, WAKING, 5, 0);
	trace(9020, 0, 0, SWITCH, .next = 5);
	play(NULL);
	assert_int_equal(row_of("task5")->latency->count, 2);
	assert_int_equal(row_of("task5")->latency->total_ns, 27);
}

static uint64_t share_of(const struct victim *victim, const char *name)
{
	return row_named(victim->culprits, victim->nr_culprits, name)->latency->total_ns;
}

static void a_wait_is_split_at_a_migration_but_not_at_wakeup_placement(void **state)
{
	const struct victim *victim;

	perf_file_begin(&file);
	trace(1000, 0, 0, SWITCH, .next = 10);
	trace(1000, 1, 0, SWITCH, .next = 11);
	trace(1000, 2, 0, SWITCH, .next = 12);
	trace(2000, 2, 12, WAKING, 5, 2);
	trace(2010, 2, 12, MIGRATE, 5, 0);
	trace(2100, 0, 10, SOFTIRQ_ENTRY, NET_RX);
	trace(2160, 0, 10, SOFTIRQ_EXIT, NET_RX);
	trace(2500, 2, 12, MIGRATE, 5, 1);
	trace(2800, 1, 11, SWITCH, .value = PREEMPTED, .next = 5);
	play(NULL);
	victim = played.sum->blame->victims;
	assert_int_equal(played.sum->blame->nr_victims, 1);
	assert_int_equal(victim->nr_culprits, 3);
	assert_int_equal(share_of(victim, "task10"), 440);
	assert_int_equal(share_of(victim, "NET_RX"), 60);
	assert_int_equal(share_of(victim, "task11"), 300);
}

static void a_task_woken_as_it_leaves_waits_only_on_its_new_cpu(void **state)
{
	perf_file_begin(&file);
	trace(1000, 0, 0, SWITCH, .next = 5);
	trace(1000, 1, 0, SWITCH, .next = 11);
	trace(2000, 1, 11, WAKING, 5, 0);
	trace(2010, 0, 5, SWITCH, .value = ASLEEP, .next = 10);
	trace(2030, 1, 11, MIGRATE, 5, 1);
	trace(2510, 1, 11, SWITCH, .value = PREEMPTED, .next = 5);
	play(NULL);
	assert_int_equal(share_of(played.sum->blame->victims, "task11"), 500);
}

static void nothing_is_paired_across_lost_records(void **state)
{
	perf_file_begin(&file);
	trace(1000, 0, 5, SWITCH, .value = PREEMPTED, .next = 6);
	trace(1010, 0, 6, WORK_QUEUE, 0xa0, 0xf00);
	trace(1020, 0, 6, SOFTIRQ_ENTRY, NET_RX);
	/* The kernel stamps this record after the sample that follows it. */
	perf_file_sideband(&file, PERF_RECORD_LOST, 0, (uint64_t[]){ IRQ_ENTRY, 77 }, 16, 9001);
	trace(9000, 0, 6, SOFTIRQ_EXIT, NET_RX);
	trace(9010, 0, 6, SWITCH, .value = ASLEEP, .next = 5);
	trace(9020, 0, 5, WORK_START, 0xa0, 0xf00);
	perf_file_sideband(&file, PERF_RECORD_LOST_SAMPLES, 0, (uint64_t[]){ 80 }, 8, 0);
	play(NULL);
	assert_int_equal(played.sum->lost[LOSS_RECORDS], 80);
	assert_null(played.events);
	snapshot_for_each_row(row, played.sum)
		assert_true(!row->latency && !row->runtime);
}

/* CPU 0's buffer was written first, and the file ends in CPU 1's. */
static void a_cut_file_invents_no_time_and_no_wait(void **state)
{
	const uint64_t ms = 1000000;

	perf_file_begin(&file);
	trace(1 * ms, 0, 5, SWITCH, .value = PREEMPTED, .next = 6);
	trace(2 * ms, 0, 6, SWITCH, .value = PREEMPTED, .next = 5);
	trace(51 * ms, 0, 5, SWITCH, .value = ASLEEP, .next = 6);
	trace(1 * ms, 1, 0, SWITCH, .next = 7);
	trace(3 * ms, 1, 7, WAKING, 8, 1);
	fputs("half", file.out);
	play(NULL);
	assert_int_equal(row_of("task7")->runtime_ns, 2 * ms);
	assert_int_equal(row_of("task5")->runtime_ns, 49 * ms);
	assert_int_equal(row_of("task5")->latency->total_ns, 1 * ms);
	assert_null(row_of("task6")->latency);
	assert_int_equal(row_of("task8")->waiting_ns, 0);
	assert_int_equal(played.sum->lost[LOSS_UNSEEN], 48);
	assert_int_equal(played.sum->lost[LOSS_CUT_FILES], 1);
}

static void a_task_is_never_on_two_cpus_at_once(void **state)
{
	perf_file_begin(&file);
	trace(1000, 1, 0, SOFTIRQ_RAISE, NET_RX);
	trace(1000, 0, 0, SWITCH, .next = 5);
	trace(9000, 0, 5, SWITCH, .value = ASLEEP, .next = 0);
	trace(9500, 1, 5, SWITCH, .value = ASLEEP, .next = 0);
	play(NULL);
	assert_int_equal(row_of("task5")->runtime_ns, 8500);
	assert_int_equal(played.sum->lost[LOSS_SWITCH], 1);
}

static void what_is_not_decoded_is_counted(void **state)
{
	perf_file_begin(&file);
	perf_file_event(&file, 50,
			(struct perf_event_attr){ .sample_period = 9,
						  .sample_type = PERF_SAMPLE_BRANCH_STACK });
	perf_file_record(&file, PERF_RECORD_SAMPLE, (uint64_t[]){ 50, 1000, 1, 2, 3, 4 }, 48);
	perf_file_record(&file, RECORD_AUXTRACE, (uint64_t[5]){ 5 }, 40);
	fputs("trace", file.out);
	perf_file_record(&file, PERF_RECORD_SAMPLE, (uint64_t[]){ 51, 1001 }, 16);
	perf_file_sideband(&file, PERF_RECORD_THROTTLE, 0, (uint64_t[]){ 0, 0, 0 }, 24, 1002);
	play(NULL);
	assert_int_equal(profile_total(played.sum->profile, 0).period, 9);
	assert_int_equal(played.sum->lost[LOSS_BRANCHES], 1);
	assert_int_equal(played.sum->lost[LOSS_HARDWARE_TRACE], 5);
	assert_int_equal(played.sum->lost[LOSS_BAD_RECORDS], 1);
	assert_int_equal(played.sum->lost[LOSS_THROTTLED], 1);
	assert_int_equal(played.sum->lost[LOSS_CUT_FILES], 0);
}

static void the_files_of_other_recorders_are_read_to_their_end(void **state)
{
	for (enum recorder recorder = 0; recorder < RECORDERS; recorder++) {
		perf_file_begin_by(&file, recorder);
		trace(1000, 0, 7, SOFTIRQ_ENTRY, NET_RX);
		trace(1200, 0, 7, SOFTIRQ_EXIT, NET_RX);
		play(NULL);
		assert_int_equal(row_of("NET_RX")->runtime->total_ns, 200);
		for (enum loss loss = 0; loss < LOSSES; loss++)
			assert_int_equal(played.sum->lost[loss], 0);
	}
}

/* The event has no name, as in the file of a perf that was killed. */
static void add_event(uint64_t id, uint32_t type, uint64_t config)
{
	perf_file_event(
		&file, id,
		(struct perf_event_attr){ .type = type, .config = config, .sample_period = 10 });
}

static void add_sample(uint64_t id, uint64_t time)
{
	perf_file_record(&file, PERF_RECORD_SAMPLE, (uint64_t[]){ id, time }, 16);
}

/* An event that is given twice, as in `-e cycles,cycles', keeps two columns. */
static void generic_events_of_two_pmus_are_one(void **state)
{
	const uint64_t atom = 10ULL << PERF_PMU_TYPE_SHIFT, core = 4ULL << PERF_PMU_TYPE_SHIFT;
	const uint64_t configs[] = { atom, core, atom, core, core | PERF_COUNT_HW_INSTRUCTIONS };
	const struct profile *profile;

	perf_file_begin(&file);
	for (size_t i = 0; i < ARRAY_SIZE(configs); i++)
		add_event(50 + i, PERF_TYPE_HARDWARE, configs[i]);
	for (size_t i = 0; i < ARRAY_SIZE(configs); i++)
		add_sample(50 + i, 1000 + i);
	play(NULL);
	profile = played.sum->profile;
	assert_int_equal(profile->events.count, 3);
	assert_string_equal(profile->events.at[1].name, "cycles");
	for (size_t i = 0; i < profile->events.count; i++)
		assert_int_equal(profile_total(profile, i).period, i < 2 ? 20 : 10);
}

static void a_name_is_split_from_its_pmu_unless_it_is_a_raw_code(void **state)
{
	static const char *const cases[][3] = {
		{ "cpu_core/cycles/P", "cpu_core", "cycles:P" },
		{ "cpu_atom/cycles/", "cpu_atom", "cycles" },
		{ "cpu_atom/cycles:ppp/", "cpu_atom", "cycles:ppp" },
		{ "cpu_core/mem-loads,ldlat=30/P", "cpu_core", "mem-loads/ldlat=30/P" },
		{ "cpu_core/event=0x3c/", "", "cpu_core/event=0x3c/" },
		{ "page-faults/period=1/u", "", "page-faults/period=1/u" },
		{ "ibs_op//", "", "ibs_op//" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct perf_event_name name = perf_event_name_split(cases[i][0]);

		assert_string_equal(name.pmu, cases[i][1]);
		assert_string_equal(name.rest, cases[i][2]);
	}
}

static void map_kernel(uint64_t start, const char *name)
{
	struct {
		uint64_t ids, start, length, offset;
		char name[40];
	} body = { UINT64_MAX, start, 0x4000, start };

	snprintf(body.name, sizeof(body.name), "%s", name);
	perf_file_sideband(&file, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, &body, sizeof(body),
			   0);
}

static void the_kernel_and_each_module_move_between_boots(void **state)
{
	static const char kallsyms[] = "1000 T _text\n1100 t in_core\n5000 T _etext\n"
				       "9200 t in_module\t[my_fs]\n9010 t first\t[my_fs]\n";
	int fd = memfd_create("kallsyms", 0);
	autofree char *path = mem_format("/proc/self/fd/%d", fd);

	dprintf(fd, "%s", kallsyms);
	symbols.kallsyms = path;
	perf_file_begin(&file);
	map_kernel(0x70000, "[kernel.kallsyms]_text");
	map_kernel(0x30000, "/lib/modules/6.1/my-fs.ko.xz");
	trace(1000, 0, 9, WORK_START, 0xa0, 0x70100);
	trace(1001, 0, 9, WORK_END, 0xa0);
	trace(1002, 0, 9, WORK_START, 0xa0, 0x30200);
	trace(1004, 0, 9, WORK_END, 0xa0);
	play(NULL);
	assert_int_equal(row_of("in_core")->runtime->total_ns, 1);
	assert_int_equal(row_of("in_module")->runtime->total_ns, 2);
	symbols.kallsyms = NULL;
	close(fd);
}

#define CPUS 3

struct truth {
	uint64_t now;
	int running[CPUS];
	uint64_t since[CPUS];
	uint64_t softirq_ns;
	uint64_t runs;
	uint64_t task_ns[1 + 2 * CPUS];
};

/* Each CPU has two tasks of its own. */
static void add_random_step(struct truth *truth, struct perf_file *buffers)
{
	int cpu = (int)random_below(CPUS), current = truth->running[cpu];
	uint64_t start = truth->now += random_duration(1, 12), ns = random_duration(1, 12);
	int next = random_below(3) ? 1 + 2 * cpu + (int)random_below(2) : 0;

	truth->task_ns[current] += start - truth->since[cpu];
	if (next != current) {
		trace_to(&buffers[cpu], start, cpu, current, SWITCH, .value = PREEMPTED,
			 .next = next);
		truth->running[cpu] = next;
	} else {
		trace_to(&buffers[cpu], start, cpu, current, SOFTIRQ_ENTRY, NET_RX);
		trace_to(&buffers[cpu], truth->now += ns, cpu, current, SOFTIRQ_EXIT, NET_RX);
		truth->softirq_ns += ns;
		truth->runs++;
	}
	truth->since[cpu] = truth->now;
}

/* Compresses the buffer into chunks of random length, in both types of compressed record. */
static void put_compressed(ZSTD_CCtx *zstd, const struct perf_file *buffer)
{
	ZSTD_inBuffer in = { buffer->bytes, buffer->size, 0 };

	for (size_t left = 1; left;) {
		uint64_t words[64] = { 0 };
		ZSTD_outBuffer out = { words + 1, 1 + random_below(500), 0 };

		left = ZSTD_compressStream2(zstd, &out, &in, ZSTD_e_flush);
		words[0] = out.pos;
		if (random_below(2))
			perf_file_record(&file, RECORD_COMPRESSED, words + 1, out.pos);
		else
			perf_file_record(&file, RECORD_COMPRESSED2, words, 8 + roundup(out.pos, 8));
	}
}

/* Like perf, drains one CPU's buffer after another while all of them keep filling. */
static void write_random_file(struct truth *truth, int rounds, bool compressed)
{
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	struct perf_file buffers[CPUS];

	*truth = (struct truth){ .now = 1000, .since = { 1000, 1000, 1000 } };
	perf_file_begin(&file);
	for (int cpu = 0; cpu < CPUS; cpu++) {
		buffers[cpu].out = open_memstream(&buffers[cpu].bytes, &buffers[cpu].size);
		trace_to(&buffers[cpu], 1000, cpu, 0, SOFTIRQ_RAISE, 0);
	}
	for (int turn = 0; turn < (rounds + 1) * CPUS; turn++) {
		struct perf_file *buffer = &buffers[turn % CPUS];

		for (uint64_t steps = turn < rounds * CPUS ? random_below(60) : 0; steps; steps--)
			add_random_step(truth, buffers);
		perf_file_end(buffer);
		if (compressed)
			put_compressed(zstd, buffer);
		else
			fwrite(buffer->bytes, 1, buffer->size, file.out);
		free(buffer->bytes);
		if (turn < rounds * CPUS)
			buffer->out = open_memstream(&buffer->bytes, &buffer->size);
		if (turn % CPUS == CPUS - 1)
			perf_file_record(&file, RECORD_FINISHED_ROUND, "", 0);
	}
	ZSTD_freeCCtx(zstd);
}

static void check_against(const struct truth *truth)
{
	uint64_t task_ns[ARRAY_SIZE(truth->task_ns)], end_ns = 0, runs = 0;

	memcpy(task_ns, truth->task_ns, sizeof(task_ns));
	for (int cpu = 0; cpu < CPUS; cpu++)
		task_ns[truth->running[cpu]] += truth->now + 1 - truth->since[cpu];
	assert_int_equal(snapshot_part(played.sum, PART_SOFTIRQ), truth->softirq_ns);
	assert_int_equal(snapshot_part(played.sum, PART_IDLE), task_ns[0]);
	for (size_t tid = 1; tid < ARRAY_SIZE(task_ns); tid++) {
		autofree char *name = mem_format("task%zu", tid);

		assert_int_equal(row_of(name)->runtime_ns, task_ns[tid]);
	}
	for (size_t i = 0; i < played.events->count; i++) {
		assert_true(played.events->at[i].end_ns >= end_ns);
		end_ns = played.events->at[i].end_ns;
		runs += event_is_run(&played.events->at[i]);
	}
	assert_int_equal(runs, truth->runs);
	for (enum loss loss = 0; loss < LOSSES; loss++)
		assert_int_equal(played.sum->lost[loss], 0);
}

static void random_files_add_up_in_any_intervals_compressed_or_not(void **state)
{
	for (unsigned int seed = 0; seed < 12; seed++) {
		struct query query = query_for_everything();
		struct truth truth;

		random_seed(seed);
		query.interval_ns = seed % 3 ? random_duration(14, 22) : 0;
		write_random_file(&truth, 50, seed % 2);
		play(&query);
		check_against(&truth);
	}
}

static void a_leap_in_time_is_one_window(void **state)
{
	struct query query = query_for_everything();

	query.interval_ns = 1000;
	perf_file_begin(&file);
	trace(1000, 0, 0, SWITCH, .next = 5);
	trace(1ULL << 60, 0, 5, SWITCH, .next = 0);
	play(&query);
	assert_int_equal(played.windows, 3);
	assert_int_equal(row_of("task5")->runtime_ns, (1ULL << 60) - 1000);
}

/* The sanitizers check for memory errors. */
static void damaged_files_still_add_up(void **state)
{
	struct query query = query_for_everything();
	int messages = dup(STDERR_FILENO), nowhere = open("/dev/null", O_WRONLY);
	size_t opened = 0, uneven = 0;

	dup2(nowhere, STDERR_FILENO);
	for (unsigned int seed = 0; seed < 400; seed++) {
		struct truth truth;

		random_seed(seed);
		write_random_file(&truth, 2, seed % 4 == 0);
		perf_file_end(&file);
		for (uint64_t changes = random_below(8); changes; changes--)
			file.bytes[random_below(file.size)] = (char)random_below(256);
		played_free(played);
		played = play_bytes(file.bytes, seed % 3 ? file.size : random_below(file.size),
				    &query, symbols);
		opened += played.sum != NULL;
		for (size_t i = 0; played.sum && played.sum->measured.runtime &&
				   i < snapshot_cpus(played.sum)->count;
		     i++) {
			const uint64_t *parts = played.sum->cpus->at[i].parts;

			uneven += parts[0] + parts[1] + parts[2] + parts[3] >
				  snapshot_length(played.sum);
		}
		free(file.bytes);
	}
	dup2(messages, STDERR_FILENO);
	assert_int_equal(uneven, 0);
	assert_in_range(opened, 200, 399);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(interrupts_nest_share_a_line_and_count_from_the_first_raise),
		cmocka_unit_test(a_work_item_sleeps_and_ends_on_another_cpu),
		cmocka_unit_test(an_item_queued_just_before_it_starts_has_two_waits),
		cmocka_unit_test(the_event_of_a_requeued_item_has_its_whole_latency_or_none),
		cmocka_unit_test(an_item_queued_before_each_start_keeps_every_wait),
		cmocka_unit_test(a_cancelled_enqueue_adds_no_wait),
		cmocka_unit_test(an_item_does_not_inherit_the_wait_of_another_at_its_address),
		cmocka_unit_test(a_second_wakeup_restarts_a_wait_unless_the_task_was_preempted),
		cmocka_unit_test(a_task_woken_as_it_leaves_waits_only_on_its_new_cpu),
		cmocka_unit_test(a_task_woken_on_its_cpu_waits_only_if_no_other_wakeup_follows),
		cmocka_unit_test(a_wait_is_split_at_a_migration_but_not_at_wakeup_placement),
		cmocka_unit_test(nothing_is_paired_across_lost_records),
		cmocka_unit_test(a_cut_file_invents_no_time_and_no_wait),
		cmocka_unit_test(a_task_is_never_on_two_cpus_at_once),
		cmocka_unit_test(what_is_not_decoded_is_counted),
		cmocka_unit_test(the_files_of_other_recorders_are_read_to_their_end),
		cmocka_unit_test(generic_events_of_two_pmus_are_one),
		cmocka_unit_test(a_name_is_split_from_its_pmu_unless_it_is_a_raw_code),
		cmocka_unit_test(the_kernel_and_each_module_move_between_boots),
		cmocka_unit_test(random_files_add_up_in_any_intervals_compressed_or_not),
		cmocka_unit_test(a_leap_in_time_is_one_window),
		cmocka_unit_test(damaged_files_still_add_up),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}

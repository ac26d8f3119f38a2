#include "any_window.h"

#include "data/sleeps/sleeps.h"
#include "model/section.h"
#include "json/window.h"

#include <linux/perf_event.h>

#define MAX_DURATIONS 20

static const char *const names[] = { "NET_RX", "a \"b\"\\", "\xff\x01\n", "caf\xc3\xa9",
				     "\\x5c\\x2d" };

static const char *any_name(void)
{
	return names[random_below(ARRAY_SIZE(names))];
}

struct stats *any_stats(uint64_t start_ns)
{
	size_t count = 1 + random_below(MAX_DURATIONS);
	uint64_t durations[MAX_DURATIONS];
	struct stats *stats;

	for (size_t i = 0; i < count; i++)
		durations[i] = random_duration(0, 40);
	stats = stats_of(durations, count);
	stats->max_start_ns += start_ns;
	return stats;
}

struct stats *any_waits(uint64_t start_ns)
{
	struct stats *stats = any_stats(start_ns);

	stats->self_ns = 0;
	return stats;
}

struct row any_task(void)
{
	struct row row = row_blank(CLASS_TASK);

	row.task.id.tid = row.task.id.pid = 1 + (int)random_below(4);
	row.task.id.start_ns = row.task.id.process_start_ns = 1 + random_below(2);
	row.name = row.task.process = names[row.task.id.tid];
	row.task.cgroup.path = row.task.cgroup.container = any_name();
	row.task.cmdline = names[row.task.id.start_ns];
	row.task.ppid = row.task.id.pid - 1;
	row.task.uid = row.task.id.pid % 2;
	row.task.user = names[row.task.uid];
	return row;
}

static void add_cpus_entry(struct snapshot *window)
{
	struct cpu_time *cpu = snapshot_cpu(window, NULL, (int)random_below(2));

	cpu->parts[random_below(CPU_PARTS)] += random_below(NS_PER_MS);
	cpu->stolen_ns += random_below(99);
}

static void add_work_entry(struct snapshot *window)
{
	struct row work = row_blank(CLASS_IRQ + random_below(3));

	work.name = any_name();
	work.cpu = (int)random_below(2);
	work.queuer = work.class == CLASS_WORKQUEUE ? any_name() : NULL;
	work.runtime = any_stats(window->start_ns);
	work.cpu_ns = work.runtime->self_ns;
	snapshot_add_row(window, &work);
}

static void add_tasks_entry(struct snapshot *window)
{
	struct row task = any_task();

	task.latency = any_waits(window->start_ns);
	task.runtime_ns = task.cpu_ns = random_duration(0, 30);
	task.stolen_ns = random_below(99);
	task.slices = 1 + random_below(9);
	task.waiting_ns = random_below(2);
	task.exited = random_below(2);
	snapshot_add_row(window, &task);
}

/* Some sleeps touch an edge of the window, and can be joined with one in the window beside it. */
static struct stats *any_sleeps(const struct snapshot *window, struct sleep *sleep)
{
	uint64_t length_ns = 1 + random_duration(0, 29), edges = random_below(8);

	sleep->open = edges == 1 || edges == 3;
	sleep->continued = edges == 2 || edges == 3;
	if (edges == 3)
		return sleep_stats(window->start_ns, window->end_ns - window->start_ns);
	if (edges == 1 || edges == 2)
		return sleep_stats(sleep->open ? window->end_ns - length_ns : window->start_ns,
				   length_ns);
	return any_waits(window->start_ns);
}

/* A thread has at most one sleep at each edge. */
static bool edge_is_taken(const struct snapshot *window, const struct row *row)
{
	for_each_row(other, snapshot_sleeps(window)) {
		if (!row_compare_owners(other, row) &&
		    ((other->sleep.open && row->sleep.open) ||
		     (other->sleep.continued && row->sleep.continued)))
			return true;
	}
	return false;
}

static void add_sleeps_entry(struct snapshot *window)
{
	struct row task = any_task(), row = task;

	row.sleep.kind = SLEEP_LOCK + random_below(2);
	row.sleep.idle = random_below(2);
	row.sleep.call = "flock";
	row.latency = any_sleeps(window, &row.sleep);
	if (!row.sleep.open) {
		row.sleep.waker_class = CLASS_TASK;
		row.sleep.waker_tid = row.sleep.waker_pid = (int)random_below(2);
		row.sleep.waker = row.sleep.waker_process = names[row.sleep.waker_tid];
	}
	if (edge_is_taken(window, &row)) {
		row_release(&row);
		return;
	}
	task.wall = (struct wall_split){ row_wait_ns(&row) + 3, 1, 2, row_wait_ns(&row) };
	snapshot_add_row(window, &task);
	rows_add(sleep_rows(window), &row);
}

static void add_blame_entry(struct snapshot *window)
{
	struct row victim = any_task(), culprit = any_task();

	victim.latency = any_waits(window->start_ns);
	stats_merge(&culprit.latency, victim.latency);
	culprit.in_worst_ns = victim.latency->max_ns;
	victim.waiting_ns = culprit.waiting_ns = random_below(2);
	blame_add_victim(window->blame, &victim, (int)random_below(2))->waiting_cpu =
		(int)random_below(2);
	blame_add_culprit(window->blame, &culprit);
}

static void add_profile_entry(struct snapshot *window)
{
	struct profile *profile = window->profile;
	uint32_t frames[] = { profile_add_marker(profile, any_name()),
			      profile_add_marker(profile, "main") };
	struct stack stack = stack_blank();

	stack.comm = any_name();
	stack.frames = frames;
	stack.depth = ARRAY_SIZE(frames);
	counts_add(profile_add_stack(profile, &stack), &(struct count){ 1, random_duration(0, 40) },
		   1);
}

static void add_events_entry(struct snapshot *window)
{
	struct trace_event event = { .row = any_task(),
				     .self_absent = true,
				     .state = STATE_WAITING,
				     .has_latency = true,
				     .nr_culprits = 1,
				     .depth = 1 };

	event.row.host = window->host;
	event.wall_ns = 1800000000000000000 + random_below(NS_PER_S) * NS_PER_US;
	event.start_ns = random_duration(0, 40);
	event.latency_ns = random_duration(0, 30);
	event.end_ns = event.start_ns + event.latency_ns;
	event.culprits = mem_alloc(1, sizeof(*event.culprits));
	*event.culprits = any_task();
	event.culprits->in_worst_ns = event.latency_ns;
	event.frames = mem_alloc(1, sizeof(*event.frames));
	*event.frames = (struct frame){ any_name(), "libc.so.6",
					.runtime = random_below(2) ? "python" : NULL,
					.offset = random_below(99) };
	events_add(&window->events, &event);
}

static uint64_t rows_total(const struct rows *rows)
{
	uint64_t total = 0;

	for_each_row(row, rows)
		total += row->cpu_ns + (row->latency ? row->latency->total_ns : 0);
	return total;
}

static uint64_t total_of_cpus(const struct snapshot *snapshot)
{
	return snapshot_cpu_time(snapshot);
}

static uint64_t total_of_work(const struct snapshot *snapshot)
{
	return rows_total(snapshot_work(snapshot));
}

static uint64_t total_of_tasks(const struct snapshot *snapshot)
{
	return rows_total(snapshot_tasks(snapshot));
}

static uint64_t total_of_sleeps(const struct snapshot *snapshot)
{
	return rows_total(snapshot_sleeps(snapshot));
}

static uint64_t total_of_blame(const struct snapshot *snapshot)
{
	autofree struct row **rows = blame_list_rows(snapshot->blame);
	uint64_t total = 0;

	for (size_t i = 0; i < snapshot->blame->nr_rows; i++)
		total += rows[i]->latency->total_ns;
	return total;
}

static uint64_t total_of_profile(const struct snapshot *snapshot)
{
	return profile_total(snapshot->profile, 0).period;
}

static uint64_t total_of_events(const struct snapshot *snapshot)
{
	uint64_t total = 0;

	for (size_t i = 0; snapshot->events && i < snapshot->events->count; i++)
		total += snapshot->events->at[i].latency_ns;
	return total;
}

const struct section_sample section_samples[SECTIONS] = {
#define X(NAME, name) { add_##name##_entry, total_of_##name },
	SECTION_LIST(X)
#undef X
};

struct snapshot *empty_window(uint64_t second)
{
	const struct perf_events clock = { { { "cpu-clock", PERF_TYPE_SOFTWARE, .period = 1000 } },
					   1 };
	struct snapshot *window = snapshot_new();

	window->host = names_add(&window->names, "db1");
	window->start_ns = (second + 1) * NS_PER_S;
	window->end_ns = window->start_ns + NS_PER_S;
	window->wall_ns = 1800000000123456789 + window->start_ns;
	window->measured = (struct measured){ CLASSES_ALL,     CLASSES_ALL,	.stolen = true,
					      .cgroups = true, .queuers = true, .sleeps = true };
	window->lost[LOSS_SWITCH] = random_below(3);
	window->blame = blame_like(&(struct blame){ .min_ns = 5 });
	window->profile = profile_like(&(struct profile){ .events = clock, .chains = true });
	snapshot_cpu(window, NULL, 0);
	return window;
}

struct snapshot *any_window(uint64_t second, size_t max_rows)
{
	struct snapshot *window = empty_window(second);

	for (size_t rows = 1 + random_below(max_rows); rows; rows--) {
		for_each_section(section) {
			if (!section_ops[section]->streamed)
				section_samples[section].add_entry(window);
		}
	}
	snapshot_coalesce(window);
	return window;
}

char *as_json(struct snapshot *snapshot)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	json_write_window(out, snapshot, SIZE_MAX, NULL);
	json_write_batch(out, snapshot);
	fclose(out);
	snapshot_free(snapshot);
	return text;
}

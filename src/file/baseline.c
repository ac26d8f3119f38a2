#include "file/baseline.h"

#include "data/sleeps/blocked.h"
#include "data/sleeps/sleeps.h"
#include "data/tasks/tasks.h"
#include "data/work/work.h"
#include "util/hash.h"

/* Each interval moves an average by this part of the difference. */
#define SMOOTHING 8
#define BASELINE_FACTOR 2

/* Smaller times are not tracked, so most threads take no memory. */
#define MIN_TRACKED_NS (2 * NS_PER_MS)

#define MIN_AGE_NS (10 * NS_PER_S)

enum measure {
	MEASURE_CPU,
	MEASURE_WAITING,
	MEASURE_LONGEST_RUN,
	MEASURE_LONGEST_WAIT,
	MEASURE_LONGEST_SLEEP,
	MEASURE_OPEN_SLEEP,
};

struct moving_average {
	UT_hash_handle hh;
	uint64_t key; /* a hash; two that collide only share an average */
	uint64_t average_ns;
	uint64_t peak_ns;	 /* in the current interval */
	uint64_t open_excess_ns; /* the largest of a sleep that has not ended */
};

/* A poll's kind is known only when it ends, so sleeps are told apart by their call. */
static uint64_t key_of_name(const struct row *row, enum measure measure)
{
	uint64_t key = hash_with_text(hash_with_text(measure, row->name), row->sleep.call);

	key = hash_mix(key ^ (row->sleep.resource << 1 | (row->sleep.kind == SLEEP_DISK)));
	return row->class == CLASS_TASK ? key : hash_mix(key ^ (uint32_t)row->cpu);
}

static struct moving_average *add_peak(struct baseline *baseline, uint64_t key, uint64_t ns)
{
	struct moving_average *entry = hash_get(baseline->table, key, &key, sizeof(key));

	entry->peak_ns = MAX(entry->peak_ns, ns);
	return entry;
}

/* Shells and other parents wait for their children, and for their output, at any odd time. */
static bool is_expected_at_any_time(const struct sleep *sleep)
{
	return sleep_awaits_work(sleep) || sleep->kind == SLEEP_CHILD || sleep_reads_pipe(sleep);
}

/* All that a young thread does is new. */
static bool can_mark_interval(const struct row *row, uint64_t now_ns)
{
	return !is_expected_at_any_time(&row->sleep) &&
	       (row->class != CLASS_TASK || row->task.id.start_ns + MIN_AGE_NS <= now_ns);
}

/* A new thread starts with the average of its name, so that its sleeps can be usual. */
static uint64_t add(struct baseline *baseline, const struct row *row, enum measure measure,
		    uint64_t ns, uint64_t now_ns)
{
	struct moving_average *entry, *of_name;
	uint64_t key, excess_ns;

	if (ns < MIN_TRACKED_NS)
		return 0;
	key = key_of_name(row, measure);
	entry = of_name = add_peak(baseline, key, ns);
	if (row->class == CLASS_TASK) {
		entry = add_peak(baseline, hash_mix(key ^ (uint32_t)row->task.id.tid), ns);
		entry->average_ns = entry->average_ns ?: of_name->average_ns;
	}
	excess_ns = ns - MIN(ns, BASELINE_FACTOR * entry->average_ns);
	if (excess_ns > baseline->excess_ns && can_mark_interval(row, now_ns))
		baseline->excess_ns = excess_ns;
	return excess_ns;
}

/* A window has only its own part of a longer sleep, and the averages are of such parts. */
bool baseline_add_event(struct baseline *baseline, const struct trace_event *event)
{
	uint64_t ns = MIN(MAX(event->end_ns - event->start_ns, event->latency_ns),
			  baseline->interval_ns ?: UINT64_MAX);

	return add(baseline, &event->row,
		   event->state == STATE_ASLEEP	   ? MEASURE_LONGEST_SLEEP
		   : event->state == STATE_WAITING ? MEASURE_LONGEST_WAIT
						   : MEASURE_LONGEST_RUN,
		   ns, event->end_ns);
}

static void end_interval(struct baseline *baseline, uint64_t length_ns)
{
	hash_for_each(entry, baseline->table) {
		entry->average_ns =
			baseline->interval_ns
				? ((SMOOTHING - 1) * entry->average_ns + entry->peak_ns) / SMOOTHING
				: entry->peak_ns;
		entry->peak_ns = 0;
		if (entry->average_ns < MIN_TRACKED_NS / SMOOTHING)
			hash_delete(baseline->table, entry, free);
	}
	baseline->interval_ns = length_ns;
	baseline->excess_ns = 0;
}

/* The kind and the call of a sleep may change when it ends, so this key has only the thread. */
static uint64_t key_of_open_sleep(const struct row *row)
{
	return hash_mix(hash_mix(MEASURE_OPEN_SLEEP) ^ (uint32_t)row->task.id.tid);
}

/* A long sleep becomes its own average, but its end is as unusual as its start was. */
static void add_end_of_sleep(struct baseline *baseline, const struct row *row)
{
	uint64_t key = key_of_open_sleep(row);
	struct moving_average *entry = hash_find(baseline->table, &key, sizeof(key));

	if (!entry)
		return;
	baseline->excess_ns = MAX(baseline->excess_ns, entry->open_excess_ns);
	entry->open_excess_ns = 0;
}

static void add_sleep(struct baseline *baseline, const struct row *row, uint64_t now_ns)
{
	uint64_t ns = row->latency->max_ns;
	uint64_t excess_ns = add(baseline, row, MEASURE_LONGEST_SLEEP, ns, now_ns);
	struct moving_average *entry;

	if (!row->sleep.open || !can_mark_interval(row, now_ns))
		return;
	entry = add_peak(baseline, key_of_open_sleep(row), ns);
	entry->open_excess_ns = MAX(entry->open_excess_ns, excess_ns);
}

uint64_t baseline_add_window(struct baseline *baseline, const struct snapshot *window)
{
	uint64_t now_ns = window->end_ns, excess_ns;

	for_each_row(row, snapshot_work(window))
		add(baseline, row, MEASURE_CPU, row->cpu_ns, now_ns);
	for_each_row(row, snapshot_tasks(window)) {
		add(baseline, row, MEASURE_CPU, row->runtime_ns, now_ns);
		add(baseline, row, MEASURE_WAITING, row_wait_ns(row) + row->stolen_ns, now_ns);
	}
	for_each_row(row, snapshot_sleeps(window)) {
		if (row->sleep.continued && !row->sleep.open)
			add_end_of_sleep(baseline, row);
	}
	for_each_row(row, snapshot_sleeps(window))
		add_sleep(baseline, row, now_ns);
	excess_ns = baseline->excess_ns;
	end_interval(baseline, snapshot_length(window));
	return excess_ns;
}

void baseline_release(struct baseline *baseline)
{
	hash_free(baseline->table, free);
}

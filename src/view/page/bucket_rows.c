/* Turns the rows of a window into those of the page's tables. Tasks are summed by name. */
#include "data/blame/blame.h"
#include "data/sleeps/sleeps.h"
#include "data/work/work.h"
#include "util/text.h"
#include "view/page/bucket.h"

#include <inttypes.h>

/* The first row of the heat map has the waits under 2^10 ns, and each further one doubles. */
#define FIRST_WAIT_BITS 10
#define WAIT_ROWS 28

struct open_sleep {
	UT_hash_handle hh;
	struct task_id id;
	uint64_t ns;
	uint64_t end_ns;  /* on its host's clock */
	uint64_t seen_ns; /* the end of the bucket that last continued it */
};

struct filling {
	struct bucket_store *store;
	struct bucket *bucket;
	const struct snapshot *window;
};

/* The last field of a name is the host, where there are several. */
static void add(const struct filling *filling, const struct row *row, struct row_name name,
		struct row_values values)
{
	if (filling->store->several_hosts)
		name.fields[KEY_FIELDS - 1] = row->host ?: filling->window->host;
	cells_add(&filling->store->rows, &filling->bucket->cells, &name, values);
}

static struct row_name name_of_task(const struct filling *filling, const struct row *row,
				    enum page_table table)
{
	return (struct row_name){ table,
				  !row->overflow &&
					  bucket_store_is_target(filling->store, &row->task),
				  { row_label(row) ?: ROW_UNKNOWN },
				  row->task.id.pid };
}

static struct row_values values_of(const struct stats *stats)
{
	return stats ? (struct row_values){ .count = stats->count, .max_ns = stats->max_ns }
		     : (struct row_values){ 0 };
}

struct short_text bucket_process_key(const struct task_id *id)
{
	struct short_text key;

	snprintf(key.text, sizeof(key.text), "%d %" PRIu64, id->pid,
		 (uint64_t)id->process_start_ns);
	return key;
}

uint64_t bucket_wait_ns(const struct snapshot *window, const struct row *task)
{
	if (window->measured.sleeps)
		return task->wall.wait_ns;
	return task->latency ? task->latency->total_ns : 0;
}

static void add_task(const struct filling *filling, const struct row *row, struct row_name name)
{
	autofree char *container = cgroup_container_text(&row->task.cgroup);
	struct row_values values = values_of(row->latency);

	values.running_ns = row->cpu_ns;
	values.waiting_ns = bucket_wait_ns(filling->window, row);
	values.asleep_ns = row->wall.asleep_ns;
	name.fields[1] = text_compare(row->task.process, row->name) ? row->task.process : NULL;
	name.fields[2] = container;
	add(filling, row, name, values);
	if (container || row->task.cgroup.path)
		add(filling, row,
		    (struct row_name){ TABLE_CGROUPS,
				       name.is_target,
				       { container ?: row->task.cgroup.path,
					 container ? "container" : "cgroup" },
				       NO_ID },
		    values);
	if (name.is_target && filling->store->has_processes && task_has_id(&row->task))
		add(filling, row,
		    (struct row_name){ TABLE_PROCESSES,
				       true,
				       { bucket_process_key(&row->task.id).text },
				       NO_ID },
		    values);
}

static void count_waits(uint64_t counts[WAIT_ROWS], const struct stats *waits)
{
	array_for_each(bin, waits->bins, waits->nr_bins) {
		uint64_t units = bucket_low(bin->bucket) >> FIRST_WAIT_BITS;

		counts[units ? MIN(64 - __builtin_clzll(units), WAIT_ROWS - 1) : 0] += bin->count;
	}
}

static void add_waits(const struct filling *filling, const uint64_t counts[WAIT_ROWS],
		      bool is_target)
{
	for (unsigned int i = 0; i < WAIT_ROWS; i++) {
		if (counts[i])
			cells_add(&filling->store->rows, &filling->bucket->cells,
				  &(struct row_name){
					  TABLE_WAITS, is_target, { count_text(i).text }, NO_ID },
				  (struct row_values){ .count = counts[i] });
	}
}

static void add_tasks(const struct filling *filling)
{
	uint64_t waits[2][WAIT_ROWS] = { 0 };

	for_each_row(row, snapshot_tasks(filling->window)) {
		struct row_name name = name_of_task(filling, row, TABLE_TASKS);

		add_task(filling, row, name);
		if (row->latency)
			count_waits(waits[name.is_target], row->latency);
	}
	add_waits(filling, waits[false], false);
	add_waits(filling, waits[true], true);
}

static void add_work(const struct filling *filling)
{
	for_each_row(row, snapshot_work(filling->window)) {
		struct row_values values = values_of(row->runtime);

		if (!row->runtime && !row->cpu_ns)
			continue;
		values.running_ns = row->cpu_ns;
		add(filling, row,
		    (struct row_name){ TABLE_WORK,
				       false,
				       { row_label(row) ?: ROW_UNKNOWN, class_name(row->class) },
				       NO_ID },
		    values);
	}
}

static void add_victim(const struct filling *filling, const struct victim *victim)
{
	struct row_name name = name_of_task(filling, &victim->row, TABLE_BLAME);

	array_for_each(culprit, victim->culprits, victim->nr_culprits) {
		struct row_values values = values_of(culprit->latency);

		if (!values.count)
			continue;
		values.waiting_ns = culprit->latency->total_ns;
		name.fields[1] = row_label(culprit) ?: ROW_UNKNOWN;
		name.fields[2] = culprit->class == CLASS_TASK ? NULL : class_name(culprit->class);
		add(filling, &victim->row, name, values);
	}
}

/* Returns the length of the sleep's parts in earlier windows. */
static uint64_t take_earlier_parts(struct open_sleep **open, const struct row *sleep)
{
	struct open_sleep *entry = hash_find(*open, &sleep->task.id, sizeof(sleep->task.id));
	uint64_t ns;

	if (!entry || entry->end_ns != sleep->latency->max_start_ns)
		return 0;
	ns = entry->ns;
	hash_delete(*open, entry, free);
	return ns;
}

static void add_ended_sleep(const struct filling *filling, const struct row *row,
			    struct open_sleep **open)
{
	uint64_t earlier_ns = open && row->sleep.continued ? take_earlier_parts(open, row) : 0;
	struct row_values values = values_of(row->latency);
	struct row_name name;

	if (row->sleep.idle)
		return;
	values.asleep_ns = row->latency->total_ns + earlier_ns;
	values.max_ns += earlier_ns;
	name = name_of_task(filling, row, TABLE_SLEEPS);
	name.fields[1] = sleep_kind_name(row->sleep.kind);
	name.fields[2] = row->sleep.waker;
	add(filling, row, name, values);
}

static void keep_open_sleep(const struct filling *filling, const struct row *row,
			    struct open_sleep **open)
{
	struct open_sleep *entry = hash_get(*open, id, &row->task.id, sizeof(row->task.id));
	bool goes_on = row->sleep.continued && entry->end_ns == row->latency->max_start_ns;

	entry->ns = (goes_on ? entry->ns : 0) + row->latency->total_ns;
	entry->end_ns = row->latency->max_start_ns + row->latency->total_ns;
	entry->seen_ns = filling->bucket->end_ns;
}

/* A task may end one sleep and begin another in a window, so the ends come first. */
static void add_sleeps(const struct filling *filling, struct open_sleep **open)
{
	const struct rows *sleeps = snapshot_sleeps(filling->window);

	for_each_row(row, sleeps) {
		if (row->latency && !row->sleep.open)
			add_ended_sleep(filling, row, open);
	}
	for_each_row(row, sleeps) {
		if (open && row->latency && row->sleep.open && row_is_cut_sleep(row))
			keep_open_sleep(filling, row, open);
	}
}

void open_sleeps_expire(struct open_sleep **open, uint64_t before_ns)
{
	hash_for_each(entry, *open) {
		if (entry->seen_ns < before_ns)
			hash_delete(*open, entry, free);
	}
}

void bucket_add_rows(struct bucket_store *store, struct bucket *bucket,
		     const struct snapshot *window, struct open_sleep **open)
{
	const struct filling filling = { store, bucket, window };

	add_tasks(&filling);
	add_work(&filling);
	for (size_t i = 0; window->blame && i < window->blame->nr_victims; i++)
		add_victim(&filling, &window->blame->victims[i]);
	add_sleeps(&filling, open);
}

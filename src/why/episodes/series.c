#include "why/episodes/series.h"

#include "why/thresholds.h"

#include <ctype.h>

static uint64_t hash_without_digits(uint64_t hash, const char *name)
{
	for (; name && *name; name++)
		hash = isdigit((unsigned char)*name) ? hash : hash_mix(hash ^ (unsigned char)*name);
	return hash;
}

/* A kworker's name ends in whichever workqueue it served last. */
uint64_t subject_id(const struct row *row, const char *host)
{
	bool is_task = row->class == CLASS_TASK;
	bool is_kworker =
		row->task.kernel_thread && row->name && !strncmp(row->name, "kworker/", 8);
	uint64_t id = hash_with_text(row->class, row->host ?: host);

	id = hash_with_text(id, row->task.cgroup.path);
	if (!row->task.kernel_thread)
		id = hash_with_text(id, row->task.process);
	return (is_task ? hash_without_digits : hash_with_text)(id, is_kworker ? NULL : row->name)
		       ?: 1;
}

void series_begin_window(struct series_table *table, struct interval time, const char *host)
{
	table->window++;
	table->time = time;
	table->unit_ns = MIN(MAX(table->unit_ns, MAX(interval_length(time), 1)), NS_PER_S);
	table->host = names_add(&table->names, host);
}

static struct row keys_of(struct series_table *table, const struct row *row)
{
	struct row keys = row_blank(row->class);

	keys.name = row->name;
	keys.host = row->host ?: table->host;
	keys.task = row->task;
	keys.task.cmdline = keys.task.ancestors = NULL;
	row_pool_strings(&keys, &table->names);
	return keys;
}

/* In a window that counts as several, a task was active in at most one for each time slice. */
static void count_activity(const struct series_table *table, struct subject_series *subject,
			   const struct row *row)
{
	uint64_t whole =
		MAX((interval_length(table->time) + table->unit_ns / 2) / table->unit_ns, 1);
	uint64_t count = whole;

	if (row->class == CLASS_TASK)
		count = MAX(row->slices + row->runtime_ns / table->unit_ns,
			    (uint64_t)(row->runtime_ns || row->latency || row->waiting_ns));
	if (subject->last_active != table->window)
		subject->last_count = 0;
	count = MIN(count, whole - subject->last_count);
	subject->last_active = table->window;
	subject->last_count += count;
	subject->active_windows += count;
}

struct subject_series *series_subject(struct series_table *table, const struct row *row,
				      bool is_polling)
{
	uint64_t id = subject_id(row, table->host);
	struct subject_series *subject = hash_get(table->subjects, id, &id, sizeof(id));

	if (!subject->life.end_ns) {
		subject->row = keys_of(table, row);
		subject->life.start_ns = table->time.start_ns;
		table->bytes += sizeof(*subject);
	}
	subject->life.end_ns = table->time.end_ns;
	count_activity(table, subject, row);
	if (is_polling && subject->last_polling != table->window) {
		subject->polling_ns += interval_length(table->time);
		subject->last_polling = table->window;
	}
	return subject;
}

/* Returns the sample of the present window. */
static struct sample *change(struct series_table *table, struct subject_series *subject,
			     enum cause_kind cause, enum measure measure)
{
	struct series *series = subject->series;

	while (series && (series->cause != cause || series->measure != measure))
		series = series->next;
	if (!series) {
		series = subject->series =
			mem_new(struct series, cause, measure, subject, .next = subject->series);
		table->bytes += sizeof(*series);
	}
	if (!series->current.ns)
		*array_push(table->changed, table->nr_changed) = series;
	return &series->current;
}

void sample_add(struct sample *into, const struct sample *from)
{
	struct sample sum = from->peak > into->peak ? *from : *into;

	sum.time.start_ns = MIN(into->time.start_ns, from->time.start_ns);
	sum.time.end_ns = MAX(into->time.end_ns, from->time.end_ns);
	sum.ns = into->ns + from->ns;
	sum.windows = into->windows + from->windows;
	*into = sum;
}

/* Beside a long one, the short ones of the same window are the usual work. */
void series_add_longest(struct series_table *table, struct subject_series *subject,
			enum cause_kind cause, struct sample sample)
{
	struct sample *current;

	if (sample.peak * UNUSUAL_FACTOR < EPISODE_MIN_MS * NS_PER_MS)
		return;
	current = change(table, subject, cause, MEASURE_LONGEST);
	if (sample.peak > current->peak * UNUSUAL_FACTOR)
		*current = sample;
	else if (sample.peak * UNUSUAL_FACTOR >= current->peak)
		sample_add(current, &sample);
}

void series_add_time(struct series_table *table, struct subject_series *subject,
		     enum cause_kind cause, uint64_t ns, uint64_t culprit)
{
	if (ns) {
		struct sample *current = change(table, subject, cause, MEASURE_RATE);

		sample_add(current, &(struct sample){ .ns = ns, ns, .culprit = culprit });
	}
}

uint64_t series_min_size(const struct series *series)
{
	if (series->measure == MEASURE_LONGEST)
		return EPISODE_MIN_MS * NS_PER_MS;
	return NS_PER_S / 100 *
	       (series->subject->row.class ? BURST_MIN_PERCENT : MACHINE_BURST_MIN_PERCENT);
}

bool sample_is_continued(const struct sample *first, const struct sample *second)
{
	return second->time.start_ns <= first->time.end_ns + EPISODE_GAP_MS * NS_PER_MS;
}

/* A thread is active in each window of a run, but only in the last one of a sleep. */
static struct sample take_current(const struct series_table *table, struct series *series)
{
	uint64_t window_ns = MAX(interval_length(table->time), 1);
	struct sample sample = series->current;

	series->current = (struct sample){ 0 };
	sample.windows = MAX(series->subject->last_count, 1);
	if (series->measure == MEASURE_RATE) {
		sample.time = table->time;
		sample.is_spread = series->cause == CAUSE_INTERRUPTS &&
				   !REACHES(sample.peak, STORM_MIN, window_ns);
		sample.peak = (uint64_t)((double)sample.ns * NS_PER_S / (double)window_ns);
	} else if (series->cause == CAUSE_CPU) {
		sample.windows =
			MAX(sample.windows, interval_length(sample.time) / table->unit_ns + 1);
	}
	return sample;
}

static void append(struct series_table *table, struct series *series, struct sample sample)
{
	struct sample *last = series->nr_samples ? &series->samples[series->nr_samples - 1] : NULL;

	series->lowest = MIN(series->lowest, sample.peak);
	if (last && sample_is_continued(last, &sample) && last->is_spread == sample.is_spread &&
	    MAX(last->peak, sample.peak) <= 2 * series->lowest) {
		sample_add(last, &sample);
	} else {
		*array_push(series->samples, series->nr_samples) = sample;
		series->lowest = sample.peak;
		table->bytes += sizeof(sample);
	}
}

void series_end_window(struct series_table *table)
{
	pointers_for_each(series, table->changed, table->nr_changed) {
		struct sample sample = take_current(table, series);

		if (sample.peak * UNUSUAL_FACTOR >= series_min_size(series))
			append(table, series, sample);
	}
	table->nr_changed = 0;
}

static void subject_free(struct subject_series *subject)
{
	for (struct series *series = subject->series, *next; series; series = next) {
		next = series->next;
		free(series->samples);
		free(series);
	}
	free(subject);
}

void series_release(struct series_table *table)
{
	hash_free(table->subjects, subject_free);
	names_free(&table->names);
	free(table->changed);
}

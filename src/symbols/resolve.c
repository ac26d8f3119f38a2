#include "symbols/resolve.h"

#include "symbols/elf.h"
#include "symbols/jit/jit.h"
#include "util/mem.h"
#include "util/progress.h"
#include "util/watchdog.h"

/* A job works on copies of the queries, because an abandoned one may still write results. */
struct reading {
	struct query_batch batch;
	bool is_started;
	bool was_read;
	atomic_bool is_done;
};

static int compare_queries(const void *left, const void *right)
{
	const struct symbol_query *a = *(struct symbol_query *const *)left,
				  *b = *(struct symbol_query *const *)right;

	return COMPARE((uintptr_t)a->object, (uintptr_t)b->object) ?: COMPARE(a->offset, b->offset);
}

static bool read_files(const struct query_batch *batch)
{
	struct object *object = batch->object;
	bool is_open = object->fd >= 0, was_read;
	const char *build_id = is_open ? object->build_id : object->id.build_id;

	if (object->kind == OBJECT_JIT)
		return jit_resolve(object->jit, batch);
	for (size_t i = 0; *build_id && i < batch->count; i++)
		batch->queries[i].build_id = build_id;
	object_begin_reading(object);
	was_read = is_open && elf_resolve(batch);
	object_end_reading(object);
	return was_read;
}

static bool read_answers(const struct query_batch *batch)
{
	const struct object *object = batch->object;

	array_for_each(query, batch->queries, batch->count) {
		size_t at = queries_lower_bound(object->answers, object->nr_answers, query->offset);

		if (at < object->nr_answers && object->answers[at].offset == query->offset)
			query_copy(query, &object->answers[at]);
	}
	return object->was_read;
}

static void run_reading(void *argument)
{
	struct reading *reading = argument;

	reading->was_read =
		(reading->batch.object->answers ? read_answers : read_files)(&reading->batch);
	reading->is_done = true;
}

static void start(struct reading *reading)
{
	reading->is_started = reading->is_started || job_start(&reading->batch.object->job,
							       run_reading, reading, JOB_NORMAL);
}

/* The object may be busy with another job first. */
static void finish(struct reading *reading, struct progress *progress)
{
	const struct job *job = &reading->batch.object->job;

	for (bool is_late = false; !reading->is_done && !is_late && !job_is_stalled(job);) {
		start(reading);
		is_late = !job_wait(job, PROGRESS_REDRAW_NS) && watchdog_is_impatient();
		progress_show(progress);
	}
	progress->done++;
}

/* Returns whether no job still uses the readings. */
static bool run_all(struct reading *readings, size_t count, struct symbol_query **originals)
{
	struct progress progress = { 0 };
	bool all_ended = true;

	progress_begin(&progress, "Reading symbols", count);
	array_for_each(reading, readings, count)
		start(reading);
	array_for_each(reading, readings, count) {
		bool is_done;

		finish(reading, &progress);
		is_done = reading->is_done;
		for (size_t i = 0; is_done && i < reading->batch.count; i++)
			*originals[i] = reading->batch.queries[i];
		originals[0]->unreadable = !is_done || !reading->was_read;
		originals += reading->batch.count;
		all_ended &= is_done || !reading->is_started;
	}
	progress_end(&progress);
	return all_ended;
}

void symbols_resolve(struct symbol_query *queries, size_t count, struct resolve_options options)
{
	autofree struct symbol_query **sorted = mem_alloc(count, sizeof(struct symbol_query *));
	size_t wanted = 0, nr_readings = 0;
	struct reading *readings = NULL;
	struct symbol_query *copies;

	array_for_each(query, queries, count) {
		if (query->object)
			sorted[wanted++] = query;
	}
	qsort(sorted, wanted, sizeof(struct symbol_query *), compare_queries);
	copies = mem_alloc(wanted, sizeof(*copies));
	for (size_t i = 0; i < wanted; i++) {
		copies[i] = *sorted[i];
		if (!i || copies[i].object != copies[i - 1].object)
			*array_push(readings, nr_readings) =
				(struct reading){ .batch = { copies[i].object, &copies[i], 0,
							     options } };
		readings[nr_readings - 1].batch.count++;
	}
	if (run_all(readings, nr_readings, sorted)) {
		free(copies);
		free(readings);
	}
}

static void run_release(void *argument)
{
	autofree struct query_batch *batch = argument;
	struct object *object = batch->object;

	batch->count = object->use.nr_offsets;
	batch->queries = mem_alloc(batch->count + 1, sizeof(*batch->queries));
	for (size_t i = 0; i < batch->count; i++)
		batch->queries[i] =
			(struct symbol_query){ .object = object, .offset = object->use.offsets[i] };
	object->was_read = batch->count && read_files(batch);
	object->answers = batch->queries;
	object->nr_answers = batch->count;
	object_close(object);
}

bool symbols_release(struct object *object, struct resolve_options options)
{
	struct query_batch *batch = mem_new(struct query_batch, object, .options = options);

	if (job_start(&object->job, run_release, batch, JOB_NORMAL))
		return true;
	free(batch);
	return false;
}

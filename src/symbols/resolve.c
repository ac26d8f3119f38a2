#include "symbols/resolve.h"

#include "symbols/elf.h"
#include "symbols/jit.h"
#include "util/mem.h"
#include "util/pool.h"

/* A job works on copies of the queries, because an abandoned thread may still write results. */
struct job {
	struct query_batch batch;
	bool was_read;
	atomic_bool is_done;
};

static int compare_queries(const void *left, const void *right)
{
	const struct symbol_query *a = *(struct symbol_query *const *)left,
				  *b = *(struct symbol_query *const *)right;

	return COMPARE((uintptr_t)a->object, (uintptr_t)b->object) ?: COMPARE(a->offset, b->offset);
}

/* Most processes with anonymous code write no JIT map, so a missing one is no loss. */
static bool read_object(const struct query_batch *batch)
{
	const struct object *object = batch->object;
	bool is_open = object->fd >= 0;
	const char *build_id = is_open ? object->build_id : object->id.build_id;

	for (size_t i = 0; *build_id && i < batch->count; i++)
		batch->queries[i].build_id = build_id;
	if (object->kind == OBJECT_JIT)
		return !is_open || jit_resolve(batch);
	return is_open && elf_resolve(batch);
}

static void run_job(size_t number, void *jobs)
{
	struct job *job = (struct job *)jobs + number;

	if (!object_begin_reading(job->batch.object))
		return;
	job->was_read = read_object(&job->batch);
	object_end_reading(job->batch.object);
	job->is_done = true;
}

static void copy_results(const struct job *job, struct symbol_query *const *originals)
{
	bool is_done = job->is_done;

	for (size_t i = 0; is_done && i < job->batch.count; i++)
		*originals[i] = job->batch.queries[i];
	originals[0]->unreadable = !is_done || !job->was_read;
}

void symbols_resolve(struct symbol_query *queries, size_t count, struct resolve_options options)
{
	autofree struct symbol_query **sorted = mem_alloc(count, sizeof(struct symbol_query *));
	size_t wanted = 0, nr_jobs = 0;
	struct symbol_query *copies;
	struct job *jobs = NULL;
	bool all_ended;

	array_for_each(query, queries, count) {
		if (query->object)
			sorted[wanted++] = query;
	}
	qsort(sorted, wanted, sizeof(struct symbol_query *), compare_queries);
	copies = mem_alloc(wanted, sizeof(*copies));
	for (size_t i = 0; i < wanted; i++) {
		copies[i] = *sorted[i];
		if (!i || copies[i].object != copies[i - 1].object)
			*array_push(jobs, nr_jobs) =
				(struct job){ .batch = { copies[i].object, &copies[i], 0,
							 options } };
		jobs[nr_jobs - 1].batch.count++;
	}
	all_ended = pool_run("Reading symbols", nr_jobs, run_job, jobs);
	for (size_t i = 0; i < nr_jobs; i++)
		copy_results(&jobs[i], sorted + (jobs[i].batch.queries - copies));
	if (all_ended) {
		free(copies);
		free(jobs);
	}
}

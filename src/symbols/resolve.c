#include "symbols/resolve.h"

#include "symbols/elf.h"
#include "symbols/jit.h"
#include "util/mem.h"
#include "util/pool.h"

enum outcome {
	OUTCOME_OPEN,
	OUTCOME_READ,
	OUTCOME_UNREADABLE,
};

/* It has copies of the queries, since a thread that is given up on may still write its answers. */
struct batch {
	struct symbol_query *copies;   /* by object, then by offset */
	struct symbol_query **queries; /* point to those */
	size_t *starts;		       /* of each object's, and then their end */
	_Atomic enum outcome *outcomes;
	struct resolve_options options;
};

static int compare_places(const void *left, const void *right)
{
	const struct symbol_query *a = *(struct symbol_query *const *)left,
				  *b = *(struct symbol_query *const *)right;

	return COMPARE((uintptr_t)a->object, (uintptr_t)b->object) ?: COMPARE(a->offset, b->offset);
}

static bool read_object(struct object *object, struct symbol_query *const *queries, size_t count,
			struct resolve_options options)
{
	bool held = object->fd >= 0;
	const char *build_id = held ? object->build_id : object->id.build_id;

	for (size_t i = 0; *build_id && i < count; i++)
		queries[i]->build_id = build_id;
	if (held && object->kind == OBJECT_JIT)
		return jit_resolve(object, queries, count);
	return (held && elf_resolve(object, queries, count, options)) || object->kind == OBJECT_JIT;
}

static void resolve_object(size_t number, void *context)
{
	struct batch *batch = context;
	struct symbol_query *const *queries = batch->queries + batch->starts[number];
	size_t count = batch->starts[number + 1] - batch->starts[number];
	struct object *object = queries[0]->object;
	bool was_read;

	if (!object_begin_reading(object))
		return;
	was_read = read_object(object, queries, count, batch->options);
	object_end_reading(object);
	batch->outcomes[number] = was_read ? OUTCOME_READ : OUTCOME_UNREADABLE;
}

static struct batch *batch_new(struct symbol_query *const *sorted, size_t count, size_t *objects)
{
	struct batch *batch = mem_alloc(1, sizeof(*batch));

	batch->copies = mem_alloc(count, sizeof(*batch->copies));
	batch->queries = mem_alloc(count, sizeof(struct symbol_query *));
	batch->starts = mem_alloc(count + 1, sizeof(*batch->starts));
	for (size_t i = 0; i < count; i++) {
		batch->copies[i] = *sorted[i];
		batch->queries[i] = &batch->copies[i];
		if (!i || sorted[i]->object != sorted[i - 1]->object)
			batch->starts[(*objects)++] = i;
	}
	batch->starts[*objects] = count;
	batch->outcomes = mem_alloc(*objects, sizeof(*batch->outcomes));
	return batch;
}

static void batch_free(struct batch *batch)
{
	free(batch->copies);
	free(batch->queries);
	free(batch->starts);
	free((void *)batch->outcomes);
	free(batch);
}

void symbols_resolve(struct symbol_query *queries, size_t count, struct resolve_options options)
{
	autofree struct symbol_query **sorted = mem_alloc(count, sizeof(struct symbol_query *));
	size_t wanted = 0, objects = 0;
	struct batch *batch;
	bool all_ended;

	for (size_t i = 0; i < count; i++) {
		if (queries[i].object)
			sorted[wanted++] = &queries[i];
	}
	qsort(sorted, wanted, sizeof(struct symbol_query *), compare_places);
	batch = batch_new(sorted, wanted, &objects);
	batch->options = options;
	all_ended = pool_run("Reading symbols", objects, resolve_object, batch);
	for (size_t number = 0; number < objects; number++) {
		enum outcome outcome = batch->outcomes[number];

		for (size_t i = batch->starts[number]; outcome && i < batch->starts[number + 1];
		     i++)
			*sorted[i] = batch->copies[i];
		sorted[batch->starts[number]]->unreadable = outcome != OUTCOME_READ;
	}
	if (all_ended)
		batch_free(batch);
}

#include "symbols/resolve.h"

#include "symbols/elf.h"
#include "symbols/jit.h"
#include "util/mem.h"
#include "util/pool.h"

struct batch {
	struct query **queries; /* by object, then by offset */
	size_t *starts;		/* of each object's, and then their end */
	struct resolve_options options;
	atomic_size_t unreadable;
};

static int compare_places(const void *left, const void *right)
{
	const struct query *a = *(struct query *const *)left, *b = *(struct query *const *)right;

	return COMPARE((uintptr_t)a->object, (uintptr_t)b->object) ?: COMPARE(a->offset, b->offset);
}

static void resolve_object(size_t number, void *context)
{
	struct batch *batch = context;
	struct query *const *queries = batch->queries + batch->starts[number];
	size_t count = batch->starts[number + 1] - batch->starts[number];
	struct object *object = queries[0]->object;
	bool held = object->fd >= 0;
	const char *build_id = held ? object->build_id : object->id.build_id;

	for (size_t i = 0; *build_id && i < count; i++)
		queries[i]->build_id = build_id;
	if (held && object->kind == OBJECT_JIT)
		batch->unreadable += !jit_resolve(object, queries, count);
	else if (!held || !elf_resolve(object, queries, count, batch->options))
		batch->unreadable += object->kind == OBJECT_FILE;
}

size_t symbols_resolve(struct query *queries, size_t count, struct resolve_options options)
{
	autofree struct query **sorted = mem_alloc(count, sizeof(struct query *));
	autofree size_t *starts = mem_alloc(count + 1, sizeof(*starts));
	struct batch batch = { .queries = sorted, .starts = starts, .options = options };
	size_t wanted = 0, objects = 0;

	for (size_t i = 0; i < count; i++) {
		if (queries[i].object)
			sorted[wanted++] = &queries[i];
	}
	qsort(sorted, wanted, sizeof(struct query *), compare_places);
	for (size_t i = 0; i < wanted; i++) {
		if (!i || sorted[i]->object != sorted[i - 1]->object)
			starts[objects++] = i;
	}
	starts[objects] = wanted;
	pool_run("Reading symbols", objects, resolve_object, &batch);
	return batch.unreadable;
}

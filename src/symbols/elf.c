#include "symbols/elf.h"

#include "symbols/elf_symbols.h"
#include "symbols/go_names.h"
#include "symbols/unwind/fde.h"
#include "util/mem.h"

/* An open file cannot be replaced under us, but it can be overwritten in place. */
static bool is_unchanged(const struct object *object)
{
	char build_id[BUILD_ID_SIZE];
	struct stat now;

	if (!elf_build_id(object->fd, build_id))
		return false;
	if (build_id[0] || object->build_id[0])
		return strcmp(build_id, object->build_id) == 0;
	return !fstat(object->fd, &now) && now.st_size == object->opened.st_size &&
	       memcmp(&now.st_mtim, &object->opened.st_mtim, sizeof(now.st_mtim)) == 0;
}

static bool has_unnamed(const struct query_batch *batch)
{
	array_for_each(query, batch->queries, batch->count) {
		if (!query->name)
			return true;
	}
	return false;
}

/* Returns false if the file shrank meanwhile. */
static bool name_go_code(const struct query_batch *batch)
{
	struct image image;

	if (image_open(&image, batch->object->fd))
		go_resolve(batch, &image);
	return image_close(&image);
}

static void add_function(const struct fde *fde, void *context)
{
	struct object *object = context;

	if (fde->end <= UINT32_MAX)
		*array_push(object->functions, object->nr_functions) =
			(struct function_bounds){ fde->start, fde->end };
}

DEFINE_ORDER(earliest_first, struct function_bounds, start)

/* Stripping keeps the unwind entries, and so the bounds of the functions. */
static void load_functions(struct object *object)
{
	struct image image;

	object->functions = mem_alloc(1, sizeof(*object->functions));
	if (image_open(&image, object->fd))
		fde_visit(&image, add_function, object);
	image_close(&image);
	mem_sort(object->functions, object->nr_functions, sizeof(*object->functions),
		 earliest_first);
}

static int compare_offset(const void *offset, const void *element)
{
	const struct function_bounds *function = element;
	uint64_t at = *(const uint64_t *)offset;

	return (at >= function->end) - (at < function->start);
}

static void find_functions(const struct query_batch *batch)
{
	struct object *object = batch->object;

	if (!object->functions)
		load_functions(object);
	array_for_each(query, batch->queries, batch->count) {
		const struct function_bounds *function =
			bsearch(&query->offset, object->functions, object->nr_functions,
				sizeof(*function), compare_offset);

		query->found_at = function ? function->start : 0;
	}
}

/* Go's table comes first: it is there in every build, and takes no memory to search. */
static bool read_file(const struct query_batch *batch)
{
	const struct object *object = batch->object;
	bool is_complete = true;

	if ((object->go.header || !object->loaded) && !name_go_code(batch))
		return false;
	if (!has_unnamed(batch))
		return true;
	if (!object->loaded || options_need_dwarf(batch->options))
		is_complete = elf_symbols_read(batch);
	elf_symbols_name(batch);
	if (has_unnamed(batch))
		find_functions(batch);
	return object->loaded && is_complete;
}

bool elf_resolve(const struct query_batch *batch)
{
	if (is_unchanged(batch->object))
		return read_file(batch);
	elf_symbols_name(batch);
	return batch->object->loaded && !batch->object->go.header;
}

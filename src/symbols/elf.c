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

	batch->object->is_go = image_open(&image, batch->object->fd) && go_resolve(batch, &image);
	return image_close(&image);
}

static void note_function(const struct fde *fde, void *context)
{
	const struct query_batch *batch = context;

	for (size_t i = queries_lower_bound(batch->queries, batch->count, fde->start);
	     i < batch->count && batch->queries[i].offset < fde->end; i++)
		batch->queries[i].found_at = fde->start;
}

/* Stripping keeps the unwind entries, and so the bounds of the functions. */
static void find_unnamed_functions(const struct query_batch *batch)
{
	struct image image;

	if (image_open(&image, batch->object->fd))
		fde_visit(&image, note_function, (void *)batch);
	image_close(&image);
}

/* Go's table comes first: it is there in every build, and takes no memory to search. */
static bool read_file(const struct query_batch *batch)
{
	const struct object *object = batch->object;
	bool is_complete = true;

	if ((object->is_go || !object->loaded) && !name_go_code(batch))
		return false;
	if (!has_unnamed(batch))
		return true;
	if (!object->loaded || options_need_dwarf(batch->options))
		is_complete = elf_symbols_read(batch);
	elf_symbols_name(batch);
	if (has_unnamed(batch))
		find_unnamed_functions(batch);
	return object->loaded && is_complete;
}

bool elf_resolve(const struct query_batch *batch)
{
	if (is_unchanged(batch->object))
		return read_file(batch);
	elf_symbols_name(batch);
	return batch->object->loaded && !batch->object->is_go;
}

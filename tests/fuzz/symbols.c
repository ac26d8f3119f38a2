/* The libFuzzer target for what is read from other users' programs and JIT maps. */
#include "symbols/elf_file.h"
#include "symbols/resolve.h"
#include "symbols/unwind_table.h"
#include "util/pool.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define QUERIES 64

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void symbolize(int fd, enum object_kind kind, size_t size)
{
	struct objects objects = { 0 };
	struct object *object = objects_get(&objects, kind, "/input", &(struct file_id){ 0 });
	struct symbol_query queries[QUERIES];

	/* A root that is not a directory keeps any path in the input from being opened. */
	object->fd = dup(fd);
	object->root_fd = dup(fd);
	fstat(fd, &object->opened);
	elf_build_id(fd, object->build_id);
	for (size_t i = 0; i < QUERIES; i++)
		queries[i] =
			(struct symbol_query){ .object = object, .offset = size * i / QUERIES };
	symbols_resolve(queries, QUERIES,
			(struct resolve_options){ .lines = true, .inlines = true });
	for (struct symbol_query *query = queries; query < queries + QUERIES; query++) {
		for (size_t i = 0; i < query->nr_inlines; i++) {
			free(query->inlines[i].name);
			free(query->inlines[i].line);
		}
		free(query->inlines);
		free(query->name);
		free(query->line);
	}
	objects_release(&objects);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	int fd = memfd_create("input", 0);

	if (write(fd, bytes, size) != (ssize_t)size)
		abort();
	pool_set_threads(1);
	free(unwind_table_build(fd, size % 2).words);
	symbolize(fd, size % 2 ? OBJECT_VDSO : OBJECT_FILE, size);
	symbolize(fd, OBJECT_JIT, size);
	close(fd);
	return 0;
}

/* The libFuzzer target for what is read from other users' programs, JIT maps and jitdumps. */
#include "runtimes/runtime.h"
#include "symbols/elf_file.h"
#include "symbols/jit/formats.h"
#include "symbols/resolve.h"
#include "symbols/unwind/table.h"
#include "util/budget.h"
#include "util/pool.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define QUERIES 64
#define MEMORY_BYTES (64 << 20)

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
	for (size_t i = 0; i < QUERIES; i++)
		query_release(&queries[i]);
	objects_release(&objects);
}

/* The second reading takes the file for a new one. */
static void read_jit(int fd, bool (*read_format)(const struct jit_reading *))
{
	struct jit_reading reading = { .index = jit_index_new(),
				       .cursor = &(struct jit_cursor){ 0 },
				       .file = fdopen(dup(fd), "r"),
				       .uses_times = true,
				       .takes_partial_line = true };

	fstat(fd, &reading.info);
	for (; reading.since_ns < 2 && read_format(&reading); reading.since_ns++) {
		jit_index_publish(reading.index);
		reading.info.st_ino++;
	}
	for (uint64_t address = 0; address < QUERIES; address++)
		free(jit_index_name(reading.index, jit_index_site(reading.index, address, address),
				    &(uint64_t){ 0 }));
	fclose(reading.file);
	jit_index_free(reading.index);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	int fd = memfd_create("input", 0);

	if (write(fd, bytes, size) != (ssize_t)size)
		abort();
	pool_set_threads(1);
	budget_set_cap(MEMORY_BYTES);
	free(unwind_table_build(fd).words);
	runtime_detect(fd, (struct loaded_code){ 0 });
	symbolize(fd, size % 2 ? OBJECT_VDSO : OBJECT_FILE, size);
	read_jit(fd, perf_map_read);
	read_jit(fd, jitdump_read);
	close(fd);
	return 0;
}

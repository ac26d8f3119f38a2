/* Finds the files that a perf.data names, and accepts only the versions that were recorded. */
#pragma once

#include "model/file_source.h"
#include "symbols/object.h"

struct recorded {
	const struct symbol_paths *paths;
	struct listed_file *files;
	uint64_t written_ns; /* wall clock; a file modified after this is rejected */
	bool unchecked;	     /* some file was accepted without a build id to compare */
	bool has_our_vdso;   /* recorded on the kernel build that is running now */
	bool is_monotonic;   /* its times are on that clock, as with `perf record -k mono' */
	unsigned int warnings;
};

/* Adds an entry of the file's build-id list. */
void recorded_list(struct recorded *recorded, const char *path, const char *build_id);

/* The list is keyed by path, so it is ignored for a path under which two files were mapped. */
void recorded_note_mapping(struct recorded *recorded, const struct object *object);

/* NULL if the list has none, or several. */
const char *recorded_build_id(const struct recorded *recorded, const char *path);

/* The path of an entry in perf's build-id cache. `leaf` is its kind, like "elf". To be freed. */
char *recorded_cache_path(const struct recorded *recorded, const char *build_id, const char *leaf);

/* Whether the object is shared memory, and was not a program or a library. */
bool recorded_is_jit_memory(const struct recorded *recorded, const struct object *object);

/* Opens the object's file, if a matching one exists. Only the first call, on any thread, searches.
 * It gives up on a file that hangs.
 */
void recorded_open_object(struct recorded *recorded, struct object *object);
void recorded_release(struct recorded *recorded);

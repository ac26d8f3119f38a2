/* Finds the files that a perf.data names, and takes only those that it was made with. */
#pragma once

#include "model/file_source.h"
#include "symbols/object.h"

struct listed_file;

struct recorded {
	const struct symbol_paths *places;
	struct listed_file *files;
	uint64_t written_ns; /* wall clock; a file that changed later is not the one */
	bool unchecked;	     /* some file was taken without a build id to compare */
	bool has_our_vdso;   /* it was made on the same build of the kernel as runs now */
	unsigned int complaints;
};

/* From the list of build ids. */
void recorded_list(struct recorded *recorded, const char *path, const char *build_id);

/* The list goes by path, so it says nothing of a path under which two files were mapped. */
void recorded_note_mapping(struct recorded *recorded, const struct object *object);

/* NULL if the list has none, or several. */
const char *recorded_build_id(const struct recorded *recorded, const char *path);

/* Where an entry of perf's build-id cache would be. `leaf` is its kind, like "elf". To be freed. */
char *recorded_cache_path(const struct recorded *recorded, const char *build_id, const char *leaf);

/* Opens the object's file if it is to be had. It looks only once. */
void recorded_hold(struct recorded *recorded, struct object *object);
void recorded_release(struct recorded *recorded);

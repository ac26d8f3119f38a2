/* Something that holds code: an ELF file, the vDSO, a process's JIT code, a BPF program or a
 * module. */
#pragma once

#include "symbols/symtab.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/stat.h>

#define BUILD_ID_BYTES 20
#define KERNEL_OBJECT "[kernel.kallsyms]"
#define VDSO_OBJECT "[vdso]"
#define BPF_OBJECT "[bpf]"

enum object_kind {
	OBJECT_FILE,
	OBJECT_VDSO,
	OBJECT_JIT,
	OBJECT_PROGRAM, /* its path is its one name */
	OBJECT_MODULE,	/* its path is its name in brackets */
};

/* What tells a file from another at the same path: a build id, or else the rest. No padding. */
struct file_id {
	char build_id[2 * BUILD_ID_BYTES + 8]; /* in hexadecimal, or empty */
	uint64_t device;
	uint64_t inode;
	uint64_t generation;
	uint64_t version; /* of a file that was written over in place; otherwise 0 */
};

/* A part of a file, and where its symbols say that it is. */
struct segment {
	uint64_t offset;
	uint64_t size;
	uint64_t address;
};

/*
 * One thread finds the file and another reads it. The first sets `fd` last and only once, and the
 * second looks at the rest of that group only after it has seen `fd`.
 */
struct object {
	enum object_kind kind;
	const char *path; /* as its process sees it */
	struct file_id id;

	atomic_int fd; /* or -1 */
	int root_fd;   /* of the process, if that is not our root; or -1 */
	struct stat opened;
	char build_id[2 * BUILD_ID_BYTES + 1];
	char *debug_file; /* to try before the usual places; or NULL */
	bool sought;	  /* for one that a file names */

	uint64_t used_ns; /* when a frame last pointed to it */
	bool is_mapped;	  /* a mark for objects_evict(), which clears it */

	/* Under the lock of object.c. */
	bool is_being_read;
	size_t cached_bytes;
	struct object *prev, *next; /* among those with symbols, the longest unused first */

	bool loaded;
	off_t loaded_bytes; /* of a JIT's map, which grows */
	struct symtab symbols;
	struct segment *segments;
	size_t nr_segments;
};

struct object_entry;

struct objects {
	struct object_entry *entries;
};

/* The one object of that path and id. It lasts until it is evicted. */
struct object *objects_get(struct objects *objects, enum object_kind kind, const char *path,
			   const struct file_id *id);
void objects_evict(struct objects *objects, uint64_t used_before_ns);
void objects_release(struct objects *objects);

/*
 * Around the reading of its symbols. The first fails while a thread that was given up on still
 * reads them. The second unloads the objects that were used longest ago, if symbols outgrow their
 * memory.
 */
bool object_begin_reading(struct object *object);
void object_end_reading(struct object *object);

/* Forgets what was read from its file. */
void object_unload(struct object *object);

/* `text` has room for BUILD_ID_BYTES, and any more are left out, as the kernel does. */
void build_id_format(char *text, const void *bytes, size_t size);

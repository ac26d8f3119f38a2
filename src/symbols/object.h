/* A source of code: an ELF file, the vDSO, a process's JIT code, a BPF program or a module. */
#pragma once

#include "symbols/symtab.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/stat.h>

#define BUILD_ID_BYTES 20
#define BUILD_ID_SIZE (2 * BUILD_ID_BYTES + 1) /* as a string */
#define KERNEL_OBJECT "[kernel.kallsyms]"
#define VDSO_OBJECT "[vdso]"
#define BPF_OBJECT "[bpf]"

enum object_kind {
	OBJECT_FILE,
	OBJECT_VDSO,
	OBJECT_JIT,
	OBJECT_PROGRAM, /* a BPF program; the path is its name */
	OBJECT_MODULE,	/* the path is its name in brackets */
};

/* Tells files at one path apart, by build id or else by inode. A hash key, so it has no padding. */
struct file_id {
	char build_id[2 * BUILD_ID_BYTES + 8]; /* in hexadecimal, or empty */
	uint64_t device;
	uint64_t inode;
	uint64_t generation;
	uint64_t version; /* the mtime of a file that was overwritten in place; or 0 */
};

/* A PT_LOAD segment, which maps file offsets to the addresses that symbols use. */
struct segment {
	uint64_t offset;
	uint64_t size;
	uint64_t address;
};

/*
 * One thread opens the file and another reads it. The opener sets `fd` once, after the other fields
 * of its group, and the reader looks at those fields only after it has seen `fd`.
 */
struct object {
	enum object_kind kind;
	const char *path; /* as its process sees it */
	struct file_id id;

	atomic_int fd; /* or -1 */
	int root_fd;   /* of the process, if that is not our root; or -1 */
	struct stat opened;
	char build_id[BUILD_ID_SIZE];
	char *debug_file; /* to try before the standard paths; or NULL */
	bool looked_up;	  /* perf.data only: the search for the file has been made */

	uint64_t used_ns; /* when a frame last pointed to it */
	bool is_mapped;	  /* a mark for objects_evict(), which clears it */

	/* Protected by the symbol cache's lock. */
	bool is_being_read;
	size_t cached_bytes;
	struct object *prev, *next; /* the LRU list of objects with symbols */

	bool loaded;
	off_t loaded_bytes; /* how much of a JIT map has been read */
	struct symtab symbols;
	struct segment *segments;
	size_t nr_segments;
};

struct objects {
	struct object_entry *entries;
};

/* Finds or adds the object with that path and id. It lasts until it is evicted. */
struct object *objects_get(struct objects *objects, enum object_kind kind, const char *path,
			   const struct file_id *id);
void objects_evict(struct objects *objects, uint64_t used_before_ns);
void objects_release(struct objects *objects);

/*
 * These bracket the use of an object's symbols. The first fails while an abandoned thread is still
 * reading them. The second evicts the least recently used symbols if the cache is over its budget.
 */
bool object_begin_reading(struct object *object);
void object_end_reading(struct object *object);

/* Frees the symbols and segments. The file stays open. */
void object_unload(struct object *object);

/* `text` has BUILD_ID_SIZE bytes. A longer build id is truncated, as the kernel does. */
void build_id_format(char *text, const void *bytes, size_t size);

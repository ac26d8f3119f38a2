/* A source of code: an ELF file, the vDSO, a process's JIT code, a BPF program or a module. */
#pragma once

#include "symbols/symtab.h"
#include "util/jobs.h"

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
	uint64_t retirement; /* 0, but in the key of a retired object */
};

/* A PT_LOAD segment, which maps file offsets to the addresses that symbols use. */
struct segment {
	uint64_t offset;
	uint64_t size;
	uint64_t address;
};

/* As offsets in the file. */
struct function_bounds {
	uint32_t start;
	uint32_t end;
};

/* The addresses that lead to a Go program's tables; all 0 for another program. */
struct go_location {
	uint64_t header;
	uint64_t text;	   /* from which the functions' entries count */
	uint64_t funcdata; /* from which their data counts */
};

/* How the live source has used an object. Only its collector thread looks at this. */
struct object_use {
	uint64_t used_ns;   /* when a frame last pointed to it */
	uint64_t opened_ns; /* when the last search for its file began; or 0 */
	int opened_by;	    /* the process through which that search went */
	bool is_mapped;	    /* a mark for objects_evict(), which clears it */
	bool is_retired;    /* its path and id now lead to another object */
	bool is_released;   /* the job that closes its files has been started */
	uint64_t *offsets;  /* of its frames */
	size_t nr_offsets;
	size_t nr_sorted;
};

/*
 * All that may block on the object's file runs as its job, so as one thing at a time. The opener
 * sets `fd` after the other fields of its group, and others look at those only after `fd`.
 */
struct object {
	enum object_kind kind;
	const char *path; /* as its process sees it */
	struct file_id id;
	struct job job;
	struct object_use use;

	atomic_int fd; /* or -1 */
	int root_fd;   /* of the process, if that is not our root; or -1 */
	struct stat opened;
	char build_id[BUILD_ID_SIZE];
	bool is_elf;
	char *debug_file; /* to try before the standard paths; or NULL */
	bool looked_up;	  /* perf.data only: the search for the file has been made */

	_Atomic uint64_t overwritten_ns; /* when the file became another; or 0 */

	/* In an interpreter, globs for the functions that the language's frames replace. */
	const char *const *_Atomic interpreter;

	/* Only of OBJECT_JIT. */
	struct jit *jit;
	const char *_Atomic runtime; /* such as "node"; or NULL */

	/* Protected by the symbol cache's lock. */
	size_t cached_bytes;
	struct object *prev, *next; /* the LRU list of objects with symbols */

	bool loaded;
	struct go_location go;
	struct symtab symbols;
	struct function_bounds *functions; /* by the unwind entries, sorted; or NULL until needed */
	size_t nr_functions;
	struct segment *segments;
	size_t nr_segments;

	/* The results for `use.offsets`, which stand in for the files once those are closed. */
	struct symbol_query *answers;
	size_t nr_answers;
	bool was_read;
};

struct objects {
	struct object_entry *entries;
	uint64_t retirements;
};

/* Finds or adds the object with that path and id. It lasts until it is evicted. */
struct object *objects_get(struct objects *objects, enum object_kind kind, const char *path,
			   const struct file_id *id);

/* Makes the object's path and id lead to a new object. This one lasts until it is evicted. */
void objects_retire(struct objects *objects, struct object *object);

/* Steps to the next object, or from NULL to the first. */
struct object *objects_next(const struct objects *objects, const struct object *object);

/* Keeps an object whose files are still to be released. */
void objects_evict(struct objects *objects, uint64_t used_before_ns);
void objects_release(struct objects *objects);

/*
 * These bracket the use of an object's symbols, within its job. The second evicts the least
 * recently used symbols if the cache is over its budget.
 */
void object_begin_reading(struct object *object);
void object_end_reading(struct object *object);

/* Closes the files, and frees what was read from them. */
void object_close(struct object *object);

/* The address that symbols use for an offset in the file, by the loaded segments; or UINT64_MAX. */
uint64_t object_address(const struct object *object, uint64_t offset);

/* Frees the symbols and segments. The file stays open. */
void object_unload(struct object *object);

/* `text` has BUILD_ID_SIZE bytes. A longer build id is truncated, as the kernel does. */
void build_id_format(char *text, const void *bytes, size_t size);

/* The executable mappings of each process, as they stand after the changes so far. */
#pragma once

#include "symbols/object.h"

/* BPF programs are mapped in the space of this pid. */
#define KERNEL_PID (-1)

struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;       /* in the file, of `start` */
	uint64_t seen_ns;      /* monotonic */
	struct object *object; /* NULL for anonymous memory */
	bool sought;	       /* the file has been looked for through this process */
};

struct space {
	int pid;
	int parent; /* or 0 */
	bool leader_exited;
	bool denied;		  /* we were not allowed to read its mappings */
	bool gone;		  /* as of the last sweep */
	struct mapping *mappings; /* in order, and apart */
	size_t count;
	struct object *jit; /* once a sample has fallen in anonymous memory */
};

struct space_entry;

struct spaces {
	struct space_entry *entries;
	struct objects objects;
	uint64_t denied;   /* stacks that a denied space cut short */
	uint64_t replaced; /* times that code was mapped over another file's, or a file over other
			      code */
};

/* Adds an empty one if there is none. */
struct space *spaces_get(struct spaces *spaces, int pid);

/* `name` is the kernel's: a path, "[vdso]", "//anon". What the mapping overlaps gives way. */
void spaces_map(struct spaces *spaces, int pid, struct mapping mapping, const char *name,
		const struct file_id *id);
void spaces_fork(struct spaces *spaces, int parent, int child);

/* The object for a process's anonymous code. `start_ns` tells it from others with its pid. */
struct object *spaces_jit(struct spaces *spaces, struct space *space, uint64_t start_ns);

/*
 * Forgets each process whose leader has exited, and that was gone at the last sweep already: its
 * last samples come after its exit. With `doubts_all`, no exit needs to have been seen.
 */
void spaces_sweep(struct spaces *spaces, bool (*is_gone)(int pid), bool doubts_all);

/* Frees the objects that no process maps, and that were last used before then. */
void spaces_evict_objects(struct spaces *spaces, uint64_t used_before_ns);
void spaces_drop(struct spaces *spaces, int pid);
void spaces_release(struct spaces *spaces);

void space_map(struct space *space, struct mapping mapping);
void space_clear(struct space *space);

/* Or NULL. */
struct mapping *space_find(const struct space *space, uint64_t address);

/* Each process's address space: its executable vmas, after the records applied so far. */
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
	bool looked_up;	       /* the search for the file through this process has been made */
};

struct space {
	int pid;
	int parent; /* or 0 */
	bool leader_exited;
	bool denied;		  /* we were not allowed to read its mappings */
	bool gone;		  /* as of the last sweep */
	struct mapping *mappings; /* sorted, and not overlapping */
	size_t count;
	struct object *jit; /* once a sample has fallen in anonymous memory */
};

struct spaces {
	struct space_entry *entries;
	struct objects objects;
	uint64_t denied;   /* stacks that were truncated because their space is denied */
	uint64_t replaced; /* times that a mapping replaced different code */
};

/* Finds the process's space, or adds an empty one. */
struct space *spaces_get(struct spaces *spaces, int pid);

/*
 * `name` is the kernel's: a path, "[vdso]", "//anon". The mapping replaces what it overlaps.
 * Returns its object, or NULL for anonymous memory.
 */
struct object *spaces_map(struct spaces *spaces, int pid, struct mapping mapping, const char *name,
			  const struct file_id *id);
void spaces_fork(struct spaces *spaces, int parent, int child);

/* The object for a process's anonymous code. `start_ns` tells apart processes that share a pid. */
struct object *spaces_jit(struct spaces *spaces, struct space *space, uint64_t start_ns);

/*
 * Frees the space of each process that was already gone at the previous sweep; the delay is because
 * its last samples arrive after its exit. Only spaces whose leader was seen to exit are checked,
 * unless `check_all` is set.
 */
void spaces_sweep(struct spaces *spaces, bool (*is_gone)(int pid), bool check_all);

/* Frees the objects that no process maps, and that were last used before then. */
void spaces_evict_objects(struct spaces *spaces, uint64_t used_before_ns);
void spaces_drop(struct spaces *spaces, int pid);
void spaces_release(struct spaces *spaces);

/* Whether it is shared memory. Unless it holds an ELF file, a JIT has put code there. */
bool object_may_be_jit_memory(const struct object *object);

/* The path of the jitdump that a runtime has mapped for profilers to see; or NULL. */
const char *space_jitdump(const struct space *space);

void space_map(struct space *space, struct mapping mapping);
void space_clear(struct space *space);

/* Or NULL. */
struct mapping *space_find(const struct space *space, uint64_t address);

/* Opens the files that running processes have mapped. */
#pragma once

#include "symbols/spaces.h"

/* A file that hangs holds a thread. Beyond this many, no more are tried on that device. */
#define MAX_STALLED_FILES 16

/* What is needed to find a mapping's file, so that any thread can. */
struct file_search {
	int pid;
	int parent;
	uint64_t start;
	uint64_t end;
	uint64_t seen_ns;
	uint64_t inode;
	const char *path; /* borrowed from the object */
};

struct found_file {
	int fd;	 /* or -1 */
	int via; /* the process in whose root it is */
	struct stat info;
	uint64_t overwritten_ns; /* if the inode was found, but has changed since it was mapped */
};

struct file_search proc_search_for(const struct space *space, const struct mapping *mapping);

/*
 * It may block for good. Call it soon after a sample: a file that is deleted, or in a container, is
 * reachable only while its process lives.
 */
struct found_file proc_find_file(const struct file_search *search);

/* Returns an O_PATH descriptor of the process's root, or -1 if that is our own root. */
int proc_open_foreign_root(int pid);

/* Returns the last number on a line of /proc/ID/status, or 0. */
int proc_status_number(int id, const char *label);

/* A file's time, on the monotonic clock. */
int64_t monotonic_from(struct timespec wall);

/* Copies our vDSO, which all 64-bit processes share, to a memfd. Returns -1 on failure. */
int proc_open_vdso(void);

/* Makes that copy the object's file. */
void proc_attach_vdso(struct object *object);

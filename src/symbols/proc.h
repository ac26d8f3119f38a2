/* Reads the mappings of running processes from /proc, and opens the mapped files. */
#pragma once

#include "symbols/spaces.h"

/* `id` is a process, or any of its threads. The space is empty if the process is gone. */
struct space *proc_read_maps(struct spaces *spaces, int id);
void proc_read_all_maps(struct spaces *spaces);

/*
 * Returns the object behind a mapping, and opens its file on first use. Call it soon after a
 * sample: a file that is deleted, or in a container, is reachable only while its process lives.
 * `start_ns` is the process's start time.
 */
struct object *proc_open_object(struct spaces *spaces, struct space *space, struct mapping *mapping,
				uint64_t start_ns);

/* Copies our vDSO, which all 64-bit processes share, to a memfd. Returns -1 on failure. */
int proc_open_vdso(void);

/* Makes that copy the object's file. */
void proc_attach_vdso(struct object *object);

/* Learns from /proc what running processes have mapped, and gets hold of those files. */
#pragma once

#include "symbols/spaces.h"

/* `id` is a process, or any of its threads. Its space is empty if that has gone. */
struct space *proc_read_maps(struct spaces *spaces, int id);
void proc_read_all_maps(struct spaces *spaces);

/*
 * Returns the object behind a mapping, having opened its file if that is still to be done. Call it
 * soon after a sample: a file that is deleted, or in a container, can be had only while its process
 * lives. `start_ns` is when the process began.
 */
struct object *proc_hold(struct spaces *spaces, struct space *space, struct mapping *mapping,
			 uint64_t start_ns);

/* A copy of ours, which every 64-bit process on this kernel has too. Or -1. */
int proc_open_vdso(void);

/* Reads the mappings of running processes from /proc. */
#pragma once

#include "symbols/spaces.h"

/* `id` is a process, or any of its threads. The space is empty if the process is gone. */
struct space *proc_read_maps(struct spaces *spaces, int id);
void proc_read_all_maps(struct spaces *spaces);

bool process_is_gone(int pid);

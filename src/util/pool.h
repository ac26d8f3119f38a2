/* Runs independent jobs on several threads, under one progress bar. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define MAX_THREADS 256

/* For all parallel work. By default there is one for each CPU, up to a limit. */
void pool_set_threads(size_t count);
size_t pool_threads(void);

/*
 * Calls `job` once with each number below `count`, and returns true when all have ended. Seconds
 * after a signal it returns false instead. Some jobs then run on, and `context` must stay for good.
 */
bool pool_run(const char *label, size_t count, void (*job)(size_t number, void *context),
	      void *context);

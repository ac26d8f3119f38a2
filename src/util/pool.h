/* Runs independent jobs on several threads, under one progress bar. */
#pragma once

#include <stddef.h>

#define MOST_THREADS 256

/* For all parallel work. By default there is one for each CPU, up to a limit. */
void pool_set_threads(size_t count);
size_t pool_threads(void);

/* Calls `job` once with each number below `count`, and returns when all have ended. */
void pool_run(const char *label, size_t count, void (*job)(size_t number, void *context),
	      void *context);

/* Runs independent jobs on as many threads as we have CPUs, under one progress bar. */
#pragma once

#include <stddef.h>

/* Calls `job` once with each number below `count`, and returns when all have ended. */
void pool_run(const char *label, size_t count, void (*job)(size_t number, void *context),
	      void *context);

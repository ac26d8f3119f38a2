/* Finds the processes that carry our standard output, whose events bpf/echo.h leaves out. */
#pragma once

#include "shared/events.h"

/* Whether writing there sets off other work: it is not a file, nor a device like /dev/null. */
bool self_induced_is_possible(void);

/* This process, and as many of those after it in a pipeline as fit. The rest must be 0. */
void self_induced_find_processes(__u32 pids[KW_SELF_INDUCED_PIDS]);

/* Finds the processes that carry our standard output, for bpf/events/self_induced.h. */
#pragma once

#include "shared/events.h"

/* Whether writing to standard output causes events: true for a terminal, a pipe or a socket. */
bool self_induced_is_possible(void);

/* Adds this process, and as many readers in its pipeline as fit. `pids` must start zeroed. */
void self_induced_find_pids(__u32 pids[KW_OUTPUT_PIDS]);

/* Splits a thread's exact times among its stacks and its culprits. The parts add up to the times.
 */
#pragma once

#include "why/threads.h"

/* Made at the first call, and kept with the thread. */
const struct activities *thread_activities(const struct analysis *analysis, struct thread *thread);

uint64_t thread_wait_ns(const struct analysis *analysis, const struct thread *thread);

/* The IRQ or softirq row with the most CPU time. The name may be NULL, and the CPU NO_ID. */
const struct row *busiest_handler(const struct snapshot *snapshot, const char *name, int cpu);

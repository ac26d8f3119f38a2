/*
 * Waits under the minimum of `blame` have no culprit. A thread has them behind other tasks, but
 * also each time that it is woken on an idle CPU, which in a virtual machine takes tens of
 * microseconds.
 */
#pragma once

#include "why/threads.h"

/* The activity's time if it is such waits, and otherwise 0. */
uint64_t short_waits_ns(const struct analysis *analysis, const struct activity *activity);

/* How much of the short waits in the list may have been for an idle CPU to wake up. */
uint64_t short_waits_within_idle(const struct analysis *analysis, const struct activities *list);

/*
 * Finds the mutexes that goroutines wait for. A goroutine waits without its thread, so all that
 * shows is a handoff: an unlock in the user's code that wakes an idle thread to run the waiter.
 */
#pragma once

#include "why/threads.h"

/*
 * Turns the idle time that many handoffs explain into time blocked on a lock, at the unlock.
 * Returns a function that made one, however few there are; or NULL.
 */
const struct frame *handoffs_find(const struct analysis *analysis, struct activities *list);

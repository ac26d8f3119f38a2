/*
 * Tells a wait for work from a wait that holds work up. To the kernel the two can look alike, as
 * in a poll or on a condition variable, so the stacks decide. docs/why.md lists the rules.
 */
#pragma once

#include "why/threads.h"

/* Sets the kind, the lock and the part of a sleep that has its rows, and its stack if any. */
void judge_sleep(const struct analysis *analysis, struct activity *sleep);

/* A thread that waits where others take turns at a lock is blocked too, even if its turn never
 * came. */
void judge_starved(struct activities *list);

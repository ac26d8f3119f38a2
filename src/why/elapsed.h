/*
 * Divides a command's elapsed time among its threads. A snapshot says when each thread lived, and
 * what it did in all, but not when it did what. So the window is cut into bins, and each thread's
 * time goes first where no busier thread has put any:
 *
 *	make	|.                          .|
 *	cc a.c	|######                      |
 *	cc b.c	|############################|	alone, and so given all, once a.c has ended
 *
 * Each bin is then shared among the threads in it. A wait for another thread of the command gets no
 * share, since that thread does. A timer, and then an idle sleep, gets only the room that is left.
 * The sleeps of a process that outlives the command come last, since nobody waited for it.
 */
#pragma once

#include "why/threads.h"

/*
 * Adds the activities of the targets, each with its share of the elapsed time as its length. Sets
 * each target's `end_ns` and `alone_ns`. Returns the time from the first target's start to the last
 * one's end.
 */
uint64_t elapsed_divide(const struct analysis *analysis, struct activities *shares);

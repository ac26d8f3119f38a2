/*
 * Whether a sleep held work up or waited for work, as far as its keys tell. Findings, episodes,
 * triggers and --keep-size all start from these tests, and why/judge.h adds what the stacks show.
 */
#pragma once

#include "model/sleep.h"

/* No thread chooses such a sleep: on a disk, a fault, memory, a stop, or what is surely a lock. */
bool sleep_is_imposed(const struct sleep *sleep);

/* A read of a network socket on which the thread is the client. */
bool sleep_awaits_answer(const struct sleep *sleep);

/* An idle sleep, or a read of a socket on which requests arrive. */
bool sleep_awaits_work(const struct sleep *sleep);

/* A pipe has no client and no server, so nothing tells whether this awaits an answer or work. */
bool sleep_reads_pipe(const struct sleep *sleep);

/* That, or a sleep whose cause is unknown. */
bool sleep_may_await_work(const struct sleep *sleep);

/* A poll of some descriptors, as in an event loop. A poll of none is only a timer. */
bool sleep_awaits_events(const struct sleep *sleep);

/* A poll or a condition variable mostly waits for work, but may wait for an answer or a lock. */
bool sleep_needs_stacks(const struct sleep *sleep);

/*
 * A thread that reads the stacks of tasks that stay off the CPU. Reading another task's memory can
 * block for any time, so no other thread ever waits for this one without a deadline.
 *
 * It makes passes by itself too. Those leave little for a window's edge, and request the unwind
 * tables that a long sleep will need when it ends.
 */
#pragma once

#include "live/loader/probes.h"

/* The stack of a task, valid for as long as its struct kw_sleeper has this `left`. */
struct parked_stack {
	uint64_t left;
	uint32_t slot;
	struct kw_stack stack;
};

struct parked_walker;

/* Logs the cause and returns NULL on failure. */
struct parked_walker *parked_walker_start(const struct probes *probes);

/* Asks for the stacks of all tasks that left their CPU before this time. */
void parked_walker_ask(struct parked_walker *walker, uint64_t before_ns);

/* Waits for at most so long until those are there, and with `whole` for their unwind tables too. */
void parked_walker_wait(struct parked_walker *walker, uint64_t timeout_ns, bool whole);

/* Returns the stacks that were read since the last call. The caller frees each, and the array. */
struct parked_stack **parked_walker_take(struct parked_walker *walker, size_t *count);

/* Does not wait for a pass that is stuck. Accepts NULL. */
void parked_walker_stop(struct parked_walker *walker);

/* Takes the stacks that the kernel has counted, while it goes on counting. */
#pragma once

#include "live/loader/probes.h"

struct stack_batch {
	const struct kw_stack **stacks; /* in order of their first samples */
	size_t count;
	uint64_t until_ns; /* every stack of a later batch was first sampled after this */
	unsigned int generation;
};

/* Moves the writers to the other generation, and waits until none is left in this one. */
struct stack_batch stack_table_take(const struct probes *probes);

/* Empties the batch's generation, for the next turn. */
void stack_table_return(const struct probes *probes, struct stack_batch *batch);

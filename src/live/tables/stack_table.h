/* Drains the kernel's stack table, one generation at a time, while counting goes on. */
#pragma once

#include "live/loader/probes.h"

struct stack_batch {
	const struct kw_stack **stacks; /* in order of their first samples */
	size_t count;
	uint64_t until_ns; /* every stack of a later batch was first sampled after this */
	unsigned int generation;
};

/* Flips the table, and returns the stacks of the old generation, which stay in the kernel's map. */
struct stack_batch stack_table_take(const struct probes *probes);

/* Empties the batch's generation for reuse, and frees the batch. */
void stack_table_return(const struct probes *probes, struct stack_batch *batch);

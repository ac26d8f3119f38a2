#include "live/stack_table.h"

#include "kwork.skel.h"
#include "util/mem.h"
#include "util/units.h"

#include <sched.h>

static struct kw_generation *generation_at(const struct probes *probes, unsigned int which)
{
	return (void *)((char *)probes->generations + which * probes_generation_bytes(probes));
}

static void wait_for_writers(const struct probes *probes)
{
	for (unsigned int cpu = 0; cpu < probes->config.cpus; cpu++) {
		const __u64 *writing = &probes->samplers[cpu].writing;
		__u64 seen = __atomic_load_n(writing, __ATOMIC_SEQ_CST);

		while (seen % 2 && __atomic_load_n(writing, __ATOMIC_ACQUIRE) == seen)
			sched_yield();
	}
}

static int earliest_first(const void *left, const void *right)
{
	return COMPARE((*(const struct kw_stack *const *)left)->first_ns,
		       (*(const struct kw_stack *const *)right)->first_ns);
}

struct stack_batch stack_table_take(const struct probes *probes)
{
	const struct kw_sampling *sampling = &probes->config.sampling;
	struct stack_batch batch = { .until_ns = clock_ns(CLOCK_MONOTONIC) };
	const struct kw_generation *generation;
	__u64 asked, word = 0;

	batch.generation =
		__atomic_fetch_add(&probes->skel->bss->generation_in_use, 1, __ATOMIC_SEQ_CST) % 2;
	wait_for_writers(probes);
	generation = generation_at(probes, batch.generation);
	asked = generation->taken / KW_TAKEN_STACK;
	batch.stacks = mem_alloc(MIN(asked, sampling->stacks), sizeof(struct kw_stack *));
	while (batch.count < asked &&
	       stack_fits(batch.count, word, sampling->stacks, sampling->words)) {
		const struct kw_stack *stack = (const void *)&generation->words[word];

		batch.stacks[batch.count++] = stack;
		word += KW_STACK_HEAD_WORDS + stack->key.kernel_frames + stack->key.user_frames;
	}
	qsort(batch.stacks, batch.count, sizeof(struct kw_stack *), earliest_first);
	return batch;
}

void stack_table_return(const struct probes *probes, struct stack_batch *batch)
{
	for (size_t i = 0; i < batch->count; i++)
		probes->stack_index[batch->stacks[i]->indexed_at] = 0;
	generation_at(probes, batch->generation)->taken = 0;
	free(batch->stacks);
}

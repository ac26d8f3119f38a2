#include "live/tables/stack_table.h"

#include "util/mem.h"
#include "util/units.h"

static struct kw_generation *generation_at(const struct probes *probes, unsigned int which)
{
	return (void *)((char *)probes->generations +
			which * generation_bytes(&probes->config.sampling));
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

	batch.generation = probes_flip(probes, KW_TABLE_STACKS);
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

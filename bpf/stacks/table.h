/* Counts stacks in the table that shared/stacks.h lays out. Any enum kw_writer may use it. */
#pragma once

#include "shared/generation.h"
#include "shared/stacks.h"
#include "stacks/capture.h"

/* The stack that a writer is building. There is one for each writer on each CPU. */
struct kw_scratch {
	struct kw_stack_key key;
	__u64 frames[2 * KW_STACK_DEPTH];
	struct kw_unwinder unwinder;
};

KW_ARRAY(stack_scratch, struct kw_scratch, 0)

enum kw_stack_result {
	KW_STACK_COUNTED,
	KW_STACK_WAKE_READER, /* counted, and the generation is filling up */
	KW_STACK_NO_ROOM,
};

/* A global function, in table.bpf.c. */
int stack_insert(const struct kw_scratch *scratch, __u64 writer, __u32 generation_id, __u64 period);

static __always_inline struct kw_scratch *scratch_of(enum kw_writer writer, __u32 cpu_id)
{
	return stack_scratch_at(cpu_id * KW_WRITERS + writer);
}

static __always_inline enum kw_stack_result stack_table_add(struct kw_cpu *cpu,
							    enum kw_writer writer,
							    const struct kw_scratch *scratch,
							    __u64 period)
{
	__u32 generation_id = generation_enter(cpu, writer, &generations_in_use[KW_TABLE_STACKS]);
	enum kw_stack_result result = stack_insert(scratch, writer, generation_id, period);

	generation_leave(cpu, writer);
	return result;
}

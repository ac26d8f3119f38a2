/* Counts stacks in the table that shared/stacks.h lays out. Any enum kw_writer may use it. */
#pragma once

#include "shared/generation.h"
#include "shared/stacks.h"
#include "stacks/capture.h"
#include "tasks/identity.h"

/* The stack that a writer is building. There is one for each writer on each CPU. */
struct kw_scratch {
	struct kw_stack_key key;
	__u64 frames[2 * KW_STACK_DEPTH];
	struct kw_unwinder unwinder;
};

KW_ARRAY(stack_scratch, struct kw_scratch, 0)
KW_ARRAY(samplers, struct kw_sampler, BPF_F_MMAPABLE)

enum kw_stack_result {
	KW_STACK_COUNTED,
	KW_STACK_WAKE_READER, /* counted, and the generation is filling up */
	KW_STACK_NO_ROOM,
};

/* Global functions, in table.bpf.c. A stack is hashed with its writer as the seed. */
__u64 stack_hash(const struct kw_scratch *scratch, __u64 hash);
int stack_insert(const struct kw_scratch *scratch, __u64 writer, __u32 generation_id, __u64 period);

static __always_inline struct kw_scratch *scratch_of(enum kw_writer writer, __u32 cpu_id)
{
	return stack_scratch_at(cpu_id * KW_WRITERS + writer);
}

/* Adds the current task's user stack after `first` kernel frames. One word stays free. */
static __always_inline void scratch_add_user_frames(void *ctx, struct kw_scratch *scratch,
						    __u64 first)
{
	struct kw_capture capture = { &scratch->unwinder, scratch->frames,
				      .limit = 2 * KW_STACK_DEPTH - 1 };

	kw_opaque(first);
	if (first > KW_STACK_DEPTH)
		return;
	kw_opaque(first); /* or clang may use a copy that it spilled before the test */
	capture.first = first;
	scratch->key.user_frames =
		capture_user(ctx, capture, config.sampling.depth, scratch->key.id.pid, true, 0);
}

static __always_inline void stack_key_fill(struct kw_stack_key *key, const struct task_struct *task)
{
	comm_copy(key->comm, task);
	TASK_ID_FILL(key->id, task);
	if (config.cgroups)
		key->cgroup = cgroup_id_of(task);
	if (config.users)
		key->uid = uid_of(task);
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

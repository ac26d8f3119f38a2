/* Unwinds the current task's user stack by the tables of unwind_rules.h, a frame at a time. */
#pragma once

#include "core/maps.h"
#include "shared/runtimes.h"
#include "shared/unwind_frame.h"

struct kw_mapping {
	__u64 start;
	__u64 end;
	__u64 offset; /* in the file, of `start` */
	struct kw_file file;
	bool executable;
	bool anonymous;
};

/* A runtime takes several steps for each frame, and one for each thread that it searches. */
#define KW_MAX_STEPS 6144

/* Whether a runtime takes part in the walk. See runtime_step.h. */
enum kw_stage {
	KW_STAGE_NATIVE,
	KW_STAGE_ATTACHING,
	KW_STAGE_ATTACHED,
};

struct kw_unwinder {
	struct kw_frame frame;
	union kw_unwind_word found; /* the frame's rule */
	__u64 mm;
	__u64 space;	 /* hash of the address space; changes when code may have been replaced */
	__u64 own_stack; /* an address in the mapping of the stack that the thread began on */
	struct kw_mapping mapping;
	__u32 pid;
	__u8 code; /* the frame's enum kw_code */
	__u8 stage;
	__u16 tried; /* a bit for each enum kw_code for which no runtime need be looked for */
	__u32 count; /* frames so far */
	bool is_incomplete; /* a later walk would get more */
	struct kw_runtime_walk runtime;
};

KW_ARRAY(runtime_builds, struct kw_runtime_build, BPF_F_MMAPABLE)

/* How many times the loader has seen code mapped over other code. */
extern __u64 mappings_replaced;

/* Global functions, in unwind.bpf.c, runtimes.bpf.c and mappings.bpf.c. */

/* Returns the next frame's address, or 0. All but the leaf are return addresses, or 1 + the pc. */
__u64 unwind_step(struct kw_unwinder *unwinder);

/* Returns the id of a site, or else KW_STEP_NATIVE or KW_STEP_AGAIN. */
__u64 runtime_step(struct kw_unwinder *unwinder);

/* Returns the enum kw_code of the leaf. It needs no unwind table. */
int leaf_code(struct kw_unwinder *unwinder);

/* Returns whether `mm` has a mapping at the address. */
int mapping_find(struct kw_mapping *mapping, __u64 mm, __u64 address);

/* Sets `mapping` and `code` for the frame. Returns 0, or an enum kw_unwind_end. */
int code_find(struct kw_unwinder *unwinder);

/* The index of the file's build, or KW_NO_RUNTIME. An unknown file is requested from the loader. */
__u32 file_runtime(const struct kw_mapping *mapping, __u32 pid);
#define KW_UNKNOWN_FILE (~1U)

/* Where the build is loaded, from an address in one of its mappings. */
__u64 runtime_bias(const struct kw_mapping *mapping, __u32 index, __u64 address);
#define KW_NO_BIAS (~0ULL)

/* If the anonymous mapping took the place of a file's code, makes it a mapping of that file. */
int mapping_find_moved(struct kw_mapping *mapping, __u64 mm);

static __always_inline bool is_arm64(void)
{
	return bpf_core_field_exists(((struct pt_regs___arm64 *)0)->pstate);
}

#define KW_X86_USER_CS 0x33
#define KW_ARM64_32_BIT 0x10

static __always_inline __u64 kernel_word(__u64 address)
{
	__u64 word;

	bpf_probe_read_kernel(&word, sizeof(word), (const void *)address);
	return word;
}

/* The C libraries put a thread's own data at the top of its stack's mapping. */
static __always_inline __u64 thread_pointer(const struct task_struct *task)
{
	return is_arm64() ? ((const struct task_struct___arm64 *)task)->thread.uw.tp_value
			  : ((const struct task_struct___x86 *)task)->thread.fsbase;
}

static __always_inline bool frame_begin(struct kw_frame *frame, const struct task_struct *task)
{
	const struct pt_regs___arm64 *arm = (void *)bpf_task_pt_regs((void *)task);
	const struct pt_regs___x86 *x86 = (const void *)arm;

	frame->signal_frame = frame->nr_saves = 0;
	frame->end = frame->begun = frame->by_pointer = frame->fp.is_address = false;
	frame->interrupted = true;
	if (is_arm64()) {
		frame->pc = arm->pc;
		frame->sp = arm->sp;
		frame->fp.value = arm->regs[KW_ARM64_FP];
		frame->link = arm->regs[KW_ARM64_LR];
		return !(arm->pstate & KW_ARM64_32_BIT);
	}
	frame->pc = x86->ip;
	frame->sp = x86->sp;
	frame->fp.value = x86->bp;
	frame->link = x86->di;
	return (__u16)x86->cs == KW_X86_USER_CS;
}

static __always_inline __u64 process_hash(const struct task_struct *task,
					  const struct mm_struct *mm)
{
	return hash_step(address_of(mm) ^ task->self_exec_id << 48, task->group_leader->start_time);
}

/* Starts from the user registers saved at the last kernel entry. Fails for a 32-bit task. */
static __always_inline bool unwind_begin_in(struct kw_unwinder *unwinder,
					    const struct task_struct *task, __u32 pid)
{
	const struct mm_struct *mm = task->mm;
	__u64 process, space;

	if (!mm)
		return false;
	process = process_hash(task, mm);
	space = hash_step(process, mm->exec_vm << 24 ^ mappings_replaced);
	/* Keep the last unwind's mapping if it is still valid: it is likely to be needed again. */
	if (unwinder->space != space)
		unwinder->mapping = (struct kw_mapping){ 0 };
	unwinder->space = space;
	unwinder->mm = address_of(mm);
	unwinder->pid = pid;
	unwinder->own_stack = task->pid == task->tgid ? mm->start_stack : thread_pointer(task);
	unwinder->runtime.process = process;
	unwinder->runtime.thread_pointer = thread_pointer(task);
	unwinder->runtime.idle_until = unwinder->runtime.sent_id = 0;
	unwinder->stage = KW_STAGE_NATIVE;
	unwinder->tried = unwinder->count = 0;
	unwinder->is_incomplete = false;
	return frame_begin(&unwinder->frame, task);
}

static __always_inline bool finds_mappings(void)
{
	return config.unwind || config.finds_runtimes;
}

/* The word to store for a native frame. */
static __always_inline __u64 address_tagged(const struct kw_unwinder *unwinder, __u64 address)
{
	__u64 code = unwinder->code;

	return config.runtimes && code >= KW_CODE_RUNTIME
		       ? address | KW_TAG_RUNTIME_FILE << KW_TAG_SHIFT | code << KW_CODE_SHIFT
		       : address;
}

static __always_inline bool runtime_has_turn(const struct kw_unwinder *unwinder)
{
	return config.runtimes && kw_unlikely(unwinder->stage != KW_STAGE_NATIVE);
}

static __always_inline bool runtime_is_next(const struct kw_unwinder *unwinder)
{
	return runtime_has_turn(unwinder) &&
	       (unwinder->frame.sp > unwinder->runtime.idle_until || unwinder->frame.end);
}

/*
 * Call it after each step. When the native walk fails, the frames of a runtime that it never
 * reached may still be there.
 */
static __always_inline bool unwind_is_over(struct kw_unwinder *unwinder)
{
	if (!unwinder->frame.end || runtime_has_turn(unwinder))
		return false;
	if (!config.runtimes || unwinder->frame.end == KW_END_WHOLE ||
	    unwinder->tried & 1 << KW_CODE_PLAIN)
		return true;
	unwinder->tried = ~0;
	unwinder->stage = KW_STAGE_ATTACHING;
	return false;
}

/* The same for the current task. If it fails, the caller must use frame pointers instead. */
static __always_inline bool unwind_begin(struct kw_unwinder *unwinder, __u32 pid)
{
	return config.unwind && unwind_begin_in(unwinder, bpf_get_current_task_btf(), pid);
}

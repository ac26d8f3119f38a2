/*
 * Captures stacks, leaf first, for samples and for hooks. Captures can nest on a CPU, so each one
 * keeps all its state in memory that the caller owns:
 *
 *	a sample, or sched_switch	the per-CPU scratch space of its enum kw_writer
 *	any other hook			an unwinder that it has claimed, and its reserved record in
 *the ring
 */
#pragma once

#include "stacks/unwind.h"

/* Takes the result of bpf_get_stack(): a size in bytes, or a negative errno. */
static __always_inline __u64 frames_in(long bytes)
{
	return bytes > 0 ? bytes / sizeof(__u64) : 0;
}

/* The current task's kernel stack. Pass the result to frames_in(). */
static __always_inline long capture_kernel(void *ctx, __u64 *frames, __u32 depth)
{
	return bpf_get_stack(ctx, frames, depth * sizeof(*frames), 0);
}

/* The same, for a task that is off the CPU. */
static __always_inline long capture_kernel_of(const struct task_struct *task, __u64 *frames,
					      __u32 depth)
{
	return bpf_get_task_stack((void *)task, frames, depth * sizeof(*frames), 0);
}

/* Where a user stack goes. */
struct kw_capture {
	struct kw_unwinder *unwinder;
	__u64 *frames;
	__u64 first; /* index of the first user frame */
	__u64 limit; /* size of `frames` */
	__u64 room;  /* for user frames */
};

/* Takes the result of a step. Returns whether the walk is over. */
static __always_inline bool capture_word(const struct kw_capture *capture, __u64 word)
{
	struct kw_unwinder *unwinder = capture->unwinder;
	__u64 index = capture->first + unwinder->count;

	kw_opaque(index);
	if (word > KW_STEP_SITE) {
		if (unwinder->count >= capture->room || index >= capture->limit) {
			unwinder->frame.end = KW_END_DEPTH;
			return true;
		}
		capture->frames[index] = word;
		unwinder->count++;
	}
	return unwind_is_over(unwinder);
}

static long __attribute__((unused)) capture_frame(__u32 step, const struct kw_capture *capture)
{
	struct kw_unwinder *unwinder = capture->unwinder;
	__u64 word = runtime_is_next(unwinder) ? runtime_step(unwinder) : KW_STEP_NATIVE;

	return capture_word(capture, word == KW_STEP_NATIVE ? unwind_step(unwinder) : word);
}

/* Stops at the runtime's first frame. A native frame ends the walk, since it has no table. */
static long __attribute__((unused)) capture_leaf(__u32 step, const struct kw_capture *capture)
{
	struct kw_unwinder *unwinder = capture->unwinder;
	__u64 word = runtime_is_next(unwinder) ? runtime_step(unwinder) : KW_STEP_NATIVE;

	if (word == KW_STEP_NATIVE) {
		word = address_tagged(unwinder, unwinder->frame.pc);
		unwinder->frame.end = KW_END_WHOLE;
	}
	return capture_word(capture, word) || word >> KW_TAG_SHIFT == KW_TAG_SITE;
}

/*
 * For a profile without call chains. If the leaf is in a runtime, stores the runtime's innermost
 * frame, after the native leaf if there is one. Returns the number of words, or else 0.
 */
static __always_inline __u64 capture_runtime_leaf(struct kw_capture capture, __u32 pid)
{
	struct kw_unwinder *unwinder = capture.unwinder;

	if (!config.runtimes || !unwind_begin_in(unwinder, bpf_get_current_task_btf(), pid) ||
	    leaf_code(unwinder) == KW_CODE_PLAIN)
		return 0;
	capture.room = 2;
	unwinder->stage = KW_STAGE_ATTACHING;
	bpf_loop(KW_MAX_STEPS, capture_leaf, &capture, 0);
	return unwinder->count;
}

/* Returns the number of words, with the terminator. */
static __always_inline __u64 capture_end(const struct kw_capture *capture, bool always_terminate)
{
	const struct kw_unwinder *unwinder = capture->unwinder;
	__u64 end = runtime_has_turn(unwinder) ? KW_END_DEPTH : unwinder->frame.end ?: KW_END_DEPTH;
	__u64 index = capture->first + unwinder->count;

	kw_opaque(index);
	if (index >= capture->limit || end <= (always_terminate ? KW_END_UNSURE : KW_END_WHOLE))
		return unwinder->count;
	capture->frames[index] = end;
	return unwinder->count + 1;
}

/*
 * The current task's user stack: by unwind tables if possible, up to the limit, or else by frame
 * pointers, up to `depth`. Returns the number of words stored.
 *
 * An unwind that fails appends its enum kw_unwind_end as a terminator, if there is room. With
 * `always_terminate`, room is kept for the terminator, and a whole stack gets one too. `skip` is
 * the number of words that the kernel's own walk puts before the leaf.
 */
static __always_inline __u64 capture_user(void *ctx, struct kw_capture capture, __u32 depth,
					  __u32 pid, bool always_terminate, __u8 skip)
{
	if (depth <= 1 || !unwind_begin(capture.unwinder, pid))
		return frames_in(bpf_get_stack(ctx, capture.frames + capture.first,
					       depth * sizeof(__u64), BPF_F_USER_STACK | skip));
	capture.room = capture.limit - capture.first - always_terminate;
	bpf_loop(KW_MAX_STEPS, capture_frame, &capture, 0);
	return capture_end(&capture, always_terminate);
}

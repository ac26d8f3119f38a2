/*
 * Captures stacks, leaf first, for samples and for hooks. Captures can nest on a CPU, so each one
 * keeps all its state in memory that the caller owns:
 *
 *	a sample, or sched_switch	the per-CPU scratch space of its enum kw_writer
 *	any other hook			its reserved record in the ring, since it may be preempted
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
	__u64 count; /* user frames so far */
};

static long __attribute__((unused)) capture_frame(__u32 step, struct kw_capture *capture)
{
	__u64 address = unwind_step(capture->unwinder), index = capture->first + step;

	kw_opaque(index);
	if (!address || index >= capture->limit)
		return true;
	capture->frames[index] = address;
	capture->count = step + 1;
	return capture->unwinder->frame.end != 0;
}

/*
 * The current task's user stack: by unwind tables if possible, up to the limit, or else by frame
 * pointers, up to `depth`. Returns the number of words stored.
 *
 * An unwind that fails appends its enum kw_unwind_end as a terminator, if there is room. With
 * `always_terminate`, room is kept for the terminator, and a whole stack gets one too.
 */
static __always_inline __u64 capture_user(void *ctx, struct kw_capture capture, __u32 depth,
					  __u32 pid, bool always_terminate)
{
	__u64 index, end;

	if (depth <= 1 || !unwind_begin(capture.unwinder, pid))
		return frames_in(bpf_get_stack(ctx, capture.frames + capture.first,
					       depth * sizeof(__u64), BPF_F_USER_STACK));
	bpf_loop(capture.limit - capture.first - always_terminate, capture_frame, &capture, 0);
	end = capture.unwinder->frame.end ?: KW_END_DEPTH;
	index = capture.first + capture.count;
	kw_opaque(index);
	if (index >= capture.limit || end <= (always_terminate ? KW_END_UNSURE : KW_END_WHOLE))
		return capture.count;
	capture.frames[index] = end;
	return capture.count + 1;
}

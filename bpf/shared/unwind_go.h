/*
 * Crosses from a Go thread's system stack to the stack of the goroutine that it runs. The runtime
 * calls a goroutine a g and a thread an m. A register points to the current g, which on the system
 * stack is one that only stands for that stack.
 */
#pragma once

#include "shared/unwind_registers.h"

/* Offsets in a g. `sched` holds the registers with which it left its stack. */
#define KW_GO_STACK_HI 8
#define KW_GO_M 48
#define KW_GO_SCHED_SP 56
#define KW_GO_SCHED_PC 64
#define KW_GO_SCHED_LR 88

/* The offset of m.curg. This and sched.lr were a word further on before Go 1.25. */
#define KW_GO_CURG 184

struct kw_goroutine {
	__u64 g; /* 0 if the thread has none */
	__u64 shift;
};

/* Both offsets are tried, since only the right one leads to a g that points back at the m. */
static __always_inline struct kw_goroutine goroutine_of(const struct kw_target *target, __u64 m)
{
	for (__u64 shift = 0; shift <= KW_WORD; shift += KW_WORD) {
		__u64 g = target_word(target, m + KW_GO_CURG + shift);

		if (g && target_word(target, g + KW_GO_M) == m)
			return (struct kw_goroutine){ g, shift };
	}
	return (struct kw_goroutine){ 0 };
}

/* runtime.asmcgocall keeps a g and its stack's depth, as a callback may move that stack. */
static __always_inline void go_leave_cgo(struct kw_frame *frame, const struct kw_target *target,
					 __u64 slot)
{
	__u64 at = frame->sp + slot * KW_WORD, g = target_word(target, at);
	__u64 depth = target_word(target, target_is_arm64(target) ? at + KW_WORD : at - KW_WORD);

	/* A call from the system stack has no g, and its stack pointer in place of a depth. */
	frame->sp = g ? target_word(target, g + KW_GO_STACK_HI) - depth : depth;
}

/*
 * Moves `sp` to the goroutine's stack, or for KW_RULE_GO_MORESTACK the whole frame. `current` is
 * the g in the register.
 */
static __always_inline void go_leave_system_stack(struct kw_frame *frame,
						  const struct kw_target *target, __u64 current,
						  bool resumes)
{
	__u64 m = target_word(target, current + KW_GO_M);
	struct kw_goroutine user = goroutine_of(target, m);

	if (!user.g) {
		frame->end = m && resumes ? KW_END_WHOLE : KW_END_BAD_STACK;
		return;
	}
	/* The runtime clears the field when it is back on that stack. */
	frame->sp = target_word(target, user.g + KW_GO_SCHED_SP) ?: frame->sp;
	if (!resumes)
		return;
	/* The goroutine is in the call of morestack, and has not made its frame yet. */
	frame->pc = target_word(target, user.g + KW_GO_SCHED_PC) - 1;
	frame->link = target_word(target, user.g + KW_GO_SCHED_LR + user.shift);
	frame->interrupted = true;
}

/* On arm64 the signal handler has pushed the interrupted code's link register. */
static __always_inline void go_leave_injected(struct kw_frame *frame,
					      const struct kw_target *target)
{
	frame->interrupted = true;
	if (!target_is_arm64(target))
		return;
	frame->link = target_word(target, frame->sp);
	frame->sp += 2 * KW_WORD;
}

/* One step of unwinding a user stack: from a frame to its caller, by the frame's rule. */
#pragma once

#include "shared/unwind_calls.h"
#include "shared/unwind_go.h"

#define KW_RULE_OPERAND_MASK ((1 << KW_RULE_OPERAND_BITS) - 1)

static __always_inline void leave_signal(struct kw_frame *frame, const struct kw_target *target)
{
	bool arm64 = target_is_arm64(target);
	__u64 at = frame->signal_frame = frame->sp;

	frame->fp = (struct kw_register){ signal_slot(target, at, arm64 ? KW_ARM64_FP : KW_X86_FP),
					  true };
	frame->link = target_word(target, signal_slot(target, at, arm64 ? KW_ARM64_LR : KW_X86_DI));
	frame->sp = target_word(target, signal_slot(target, at, arm64 ? KW_ARM64_SP : KW_X86_SP));
	frame->pc =
		target_word(target, signal_slot(target, at, arm64 ? KW_ARM64_SP + 1 : KW_X86_PC));
	frame->nr_saves = 0;
	frame->interrupted = true;
	frame->by_pointer = false;
}

static __always_inline void follow_pointer(struct kw_frame *frame, const struct kw_target *target)
{
	__u64 fp = value_of(target, &frame->fp);

	/* Go on arm64 saves the frame pointer a word below the stack pointer. */
	if (fp + (target_is_arm64(target) && !frame->by_pointer ? KW_WORD : 0) < frame->sp ||
	    fp % KW_WORD)
		frame->end = KW_END_UNSURE;
	frame->pc = target_word(target, fp + KW_WORD) & KW_ADDRESS_MASK;
	frame->sp = fp + 2 * KW_WORD;
	frame->fp = (struct kw_register){ fp, true };
	note_saves(frame, 0, KW_ALL_OTHERS);
	frame->by_pointer = true;
	frame->interrupted = false;
}

/* Completes a step whose CFA is known. Only a frame that switches stacks has one below its own. */
static __always_inline void return_to(struct kw_frame *frame, const struct kw_target *target,
				      struct kw_rule rule, __u64 cfa)
{
	bool arm64 = target_is_arm64(target);
	__u64 return_at = arm64 ? rule.others % (1 << KW_ARM64_RETURN_BITS) : 1;

	if (rule.in_link ? !frame->interrupted : cfa == frame->sp)
		frame->end = KW_END_BAD_STACK;
	frame->pc = rule.in_link ? frame->link : target_word(target, cfa - return_at * KW_WORD);
	frame->pc &= KW_ADDRESS_MASK;
	if (rule.fp_at != KW_SAVED_NOWHERE)
		frame->fp = (struct kw_register){
			rule.fp_at == KW_SAVED_UNKNOWN ? 0 : cfa - (__u64)rule.fp_at * KW_WORD, true
		};
	if (rule.others >> (arm64 ? KW_ARM64_RETURN_BITS : 0))
		note_saves(frame, cfa, rule.others);
	frame->sp = cfa;
	frame->interrupted = frame->by_pointer = false;
}

/* Whether compilers write rules of this kind. */
static __always_inline bool rule_is_common(struct kw_rule rule)
{
	return rule.kind == KW_RULE_SP || rule.kind == KW_RULE_FP;
}

static __always_inline void leave_common(struct kw_frame *frame, const struct kw_target *target,
					 struct kw_rule rule)
{
	__u64 cfa = frame->sp + (__s64)rule.offset * KW_WORD;

	if (rule.kind == KW_RULE_FP)
		cfa = value_of(target, &frame->fp) + (__s64)rule.offset * KW_WORD;
	/* On arm64 fp points at its own save area, which can be anywhere in the frame. */
	else if (target_is_arm64(target) && frame->by_pointer)
		cfa = value_of(target, &frame->fp) + (__u64)rule.fp_at * KW_WORD;
	return_to(frame, target, rule, cfa);
}

/* The register that a rule needs besides sp and fp; or 0 if it needs none, or it is not known. */
static __always_inline __u64 register_for(const struct kw_frame *frame,
					  const struct kw_target *target, struct kw_rule rule)
{
	__u32 number = rule.offset & KW_RULE_OPERAND_MASK;

	if (rule.kind == KW_RULE_GO_SYSTEM_STACK || rule.kind == KW_RULE_GO_MORESTACK)
		number = target_is_arm64(target) ? KW_ARM64_X28 : KW_X86_R14;
	else if (rule.kind != KW_RULE_REGISTER && rule.kind != KW_RULE_AT_SP_INDEXED)
		return 0;
	return register_of(frame, target, number);
}

/* Sets `end` if there is no CFA. Go's rules move the frame to another stack first. */
static __always_inline __u64 unusual_cfa(struct kw_frame *frame, const struct kw_target *target,
					 struct kw_rule rule, __u64 base)
{
	__s64 bytes = (__s64)rule.offset * KW_WORD;
	__s64 bytes_with_operand = (__s64)(rule.offset >> KW_RULE_OPERAND_BITS) * KW_WORD;
	__u64 operand = rule.offset & KW_RULE_OPERAND_MASK;

	switch (rule.kind) {
	case KW_RULE_AT_FP:
		frame->fp = (struct kw_register){ value_of(target, &frame->fp), true };
		return target_word(target, frame->fp.value + bytes_with_operand) +
		       operand * KW_WORD;
	case KW_RULE_AT_SP:
		return target_word(target, frame->sp + bytes_with_operand) + operand * KW_WORD;
	case KW_RULE_AT_SP_INDEXED:
		return target_word(target, frame->sp + bytes_with_operand + base * KW_WORD) +
		       KW_WORD;
	case KW_RULE_PLT:
		return frame->sp + ((__s64)(frame->pc % 16) >= rule.offset ? 2 : 1) * KW_WORD;
	case KW_RULE_REGISTER:
		frame->end = base ? 0 : KW_END_NO_RULE;
		return base + bytes_with_operand;
	case KW_RULE_GO_CGO:
		go_leave_cgo(frame, target, operand);
		return frame->sp + bytes_with_operand;
	case KW_RULE_GO_SYSTEM_STACK:
	case KW_RULE_GO_MORESTACK:
		go_leave_system_stack(frame, target, base, rule.kind == KW_RULE_GO_MORESTACK);
		return frame->sp + bytes;
	case KW_RULE_GO_INJECTED:
		return frame->sp + bytes;
	default:
		frame->end = rule.kind == KW_RULE_ENTRY ? KW_END_WHOLE : KW_END_NO_RULE;
		return 0;
	}
}

/* For any rule but a common one or KW_RULE_UNCALLED. `base` comes from register_for(). */
static __always_inline void leave_unusual(struct kw_frame *frame, const struct kw_target *target,
					  struct kw_rule rule, __u64 base)
{
	__u64 cfa;

	if (rule.kind == KW_RULE_FRAME_POINTER) {
		follow_pointer(frame, target);
		return;
	}
	if (rule.kind == KW_RULE_SIGNAL) {
		leave_signal(frame, target);
		return;
	}
	cfa = unusual_cfa(frame, target, rule, base);
	if (frame->end || rule.kind == KW_RULE_GO_MORESTACK)
		return;
	if (!target_is_arm64(target) && rule.fp_at >= KW_SAVED_ABOVE_SP &&
	    rule.fp_at != KW_SAVED_UNKNOWN) {
		frame->fp = (struct kw_register){
			frame->sp + (__u64)(rule.fp_at - KW_SAVED_ABOVE_SP) * KW_WORD, true
		};
		rule.fp_at = KW_SAVED_NOWHERE;
	}
	return_to(frame, target, rule, cfa);
	if (rule.kind == KW_RULE_GO_INJECTED)
		go_leave_injected(frame, target);
}

/* The address whose rule applies: a return address may be past the end of its function. */
static __always_inline __u64 frame_rule_address(const struct kw_frame *frame)
{
	return frame->pc - !frame->interrupted;
}

/*
 * The address to record. Readers move all but the leaf back by 1, so an address that follows no
 * call is given as 1 more.
 */
static __always_inline __u64 frame_address(const struct kw_frame *frame, struct kw_rule rule)
{
	bool follows_call =
		!frame->interrupted && rule.kind != KW_RULE_SIGNAL && rule.kind != KW_RULE_UNCALLED;

	return frame->pc + (frame->begun && !follows_call);
}

/* Why a walk ends at a return address that is none, on the thread's own stack. */
static __always_inline enum kw_unwind_end frame_dead_end(const struct kw_frame *frame)
{
	/* If the leaf address is not code, the task is in an exec or is an io_uring worker. */
	return !frame->begun || frame->by_pointer ? KW_END_UNSURE : KW_END_BAD_STACK;
}

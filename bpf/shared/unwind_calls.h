/* Tells from the code around an address how a frame was entered, where no rule says so. */
#pragma once

#include "shared/unwind_target.h"

/* The first bytes of the sigreturn trampoline. */
#define KW_X86_SIGRETURN 0x0f0000000fc0c748ULL
#define KW_ARM64_SIGRETURN 0xd4000001d2801168ULL

/* Results of call_before(), besides the target of a direct call. */
#define KW_NO_CALL 0
#define KW_ANY_TARGET 1

/* An address this far into a function is rare. */
#define KW_MAX_FUNCTION_BYTES 0x10000

static __always_inline __u64 arm64_call(__u32 code, __u64 address)
{
	if ((code & 0xfc000000) == 0x94000000) /* bl */
		return address + ((__s64)((__u64)code << 38) >> 36);
	return (code & 0xfefff000) == 0xd63f0000 ? KW_ANY_TARGET : KW_NO_CALL; /* blr, blraa */
}

/* Whether the 8 bytes end in `length` bytes that begin with ff /2, an indirect call. */
#define x86_ends_in_call(code, length) (((code) >> (64 - 8 * (length)) & 0x38ff) == 0x10ff)

static __always_inline __u64 x86_call(__u64 code, __u64 end)
{
	if ((__u8)(code >> 24) == 0xe8)
		return end + ((__s64)code >> 32);
	return x86_ends_in_call(code, 2) || x86_ends_in_call(code, 3) ||
	       x86_ends_in_call(code, 4) || x86_ends_in_call(code, 6) || x86_ends_in_call(code, 7);
}

/* Decodes the call that ends at `address`, from the 8 bytes before it. */
static __always_inline __u64 call_in(const struct kw_target *target, __u64 code, __u64 address)
{
	return target_is_arm64(target) ? arm64_call(code >> 32, address - 4)
				       : x86_call(code, address);
}

/* How far `pc` is past the target of the call that returns to `address`. The nearer, the likelier.
 */
static __always_inline __u64 call_distance(const struct kw_target *target, __u64 address, __u64 pc)
{
	__u64 called = call_in(target, target_code(target, address - KW_WORD), address);

	if (called == KW_ANY_TARGET)
		return KW_MAX_FUNCTION_BYTES;
	return called == KW_NO_CALL ? ~0ULL : pc - called;
}

/*
 * Corrects the rule that a table has for a frame, by the code at its address. The result is worth
 * caching. A JIT may rewrite a call while it is in progress, so its calls are not checked.
 */
static __always_inline struct kw_rule
rule_checked(const struct kw_frame *frame, const struct kw_target *target, struct kw_rule rule)
{
	__u64 before;

	if (target_code(target, frame->pc) ==
	    (target_is_arm64(target) ? KW_ARM64_SIGRETURN : KW_X86_SIGRETURN))
		return (struct kw_rule){ .kind = KW_RULE_SIGNAL };
	if (frame->interrupted || rule.kind == KW_RULE_FRAME_POINTER ||
	    rule.kind == KW_RULE_ENTRY || rule.kind == KW_RULE_SIGNAL)
		return rule;
	/* Code that has never run may not be in memory. Then only padding is known to be no call.
	 */
	before = target_code(target, frame->pc - KW_WORD);
	if (before ? call_in(target, before, frame->pc) == KW_NO_CALL : rule.kind == KW_RULE_NONE)
		return (struct kw_rule){ .kind = KW_RULE_UNCALLED };
	return rule;
}

/* On x86, how many words the function has pushed, if `pc` is in its usual prologue or at its end.
 */
static __always_inline int x86_words_pushed(__u64 code)
{
	if ((__u8)code == 0x55 || (__u8)code == 0xc3 || (__u8)code == 0xc2) /* push rbp; ret */
		return 0;
	code &= 0xffffff;
	return code == 0xe58948 || code == 0xec8b48 ? 1 : -1; /* mov rbp, rsp */
}

/*
 * An interrupted function may have no frame, or not yet, and then the frame pointer leads past its
 * caller. It has none if the return address of a frameless function follows a likelier call than
 * the one in the frame at `fp`. Returns the rule to use.
 */
static __always_inline struct kw_rule rule_without_table(const struct kw_frame *frame,
							 const struct kw_target *target, __u64 fp)
{
	bool arm64 = target_is_arm64(target);
	int pushed = arm64 ? -1 : x86_words_pushed(target_code(target, frame->pc));
	__u64 distance;

	if (pushed >= 0)
		return (struct kw_rule){ .kind = KW_RULE_SP, .offset = 1 + pushed };
	distance = call_distance(
		target, (arm64 ? frame->link : target_word(target, frame->sp)) & KW_ADDRESS_MASK,
		frame->pc);
	if (distance <= KW_MAX_FUNCTION_BYTES &&
	    distance < call_distance(target, target_word(target, fp + KW_WORD) & KW_ADDRESS_MASK,
				     frame->pc))
		return (struct kw_rule){ .kind = KW_RULE_SP, .in_link = arm64, .offset = !arm64 };
	return (struct kw_rule){ .kind = KW_RULE_FRAME_POINTER };
}

/* Finds the value that a register had in the frame that a walk has reached. */
#pragma once

#include "shared/unwind_target.h"

#define KW_ALL_OTHERS ((1U << KW_RULE_OTHERS_BITS) - 1)

/* Where a signal frame has the interrupted registers, in bytes from the handler's CFA. */
#define KW_X86_SIGNAL_REGISTERS 40
#define KW_ARM64_SIGNAL_REGISTERS 312

/* The word of each x86 register there, in 4 bits for each DWARF number. */
#define KW_X86_SIGNAL_ORDER 0x76543210fa89becdULL

static __always_inline __u64 value_of(const struct kw_target *target,
				      const struct kw_register *saved)
{
	return saved->is_address ? target_word(target, saved->value) : saved->value;
}

/* `number` may also be that of the pc: KW_X86_PC, or on arm64 KW_ARM64_SP + 1. */
static __always_inline __u64 signal_slot(const struct kw_target *target, __u64 signal_frame,
					 __u64 number)
{
	if (target_is_arm64(target))
		return signal_frame + KW_ARM64_SIGNAL_REGISTERS + number * KW_WORD;
	return signal_frame + KW_X86_SIGNAL_REGISTERS +
	       (number < KW_X86_PC ? KW_X86_SIGNAL_ORDER >> 4 * number & 0xf : number) * KW_WORD;
}

static __always_inline void note_saves(struct kw_frame *frame, __u64 cfa, __u64 others)
{
	frame->saves[frame->nr_saves++ % KW_SAVES] = cfa / KW_WORD << KW_RULE_OTHERS_BITS | others;
}

/* The value that a register had at the last interruption that the walk has passed. */
static __always_inline __u64 interrupted_register(const struct kw_frame *frame,
						  const struct kw_target *target, __u32 number)
{
	if (frame->signal_frame)
		return target_word(target, signal_slot(target, frame->signal_frame, number));
	return target_register(target, number);
}

/* Returns 0 if it is not known. A register that no function need preserve counts as unchanged. */
static __always_inline __u64 register_of(const struct kw_frame *frame,
					 const struct kw_target *target, __u32 number)
{
	int shift = kw_others_shift(target_is_arm64(target), number);

	for (__u32 back = 1; shift >= 0 && back <= frame->nr_saves; back++) {
		__u64 saves = frame->saves[(frame->nr_saves - back) % KW_SAVES];
		__u64 at = saves >> shift & (target_is_arm64(target) ? 1 : 0xf);

		if (back > KW_SAVES || (target_is_arm64(target) ? at : at == KW_X86_OTHER_UNKNOWN))
			return 0;
		if (at)
			return target_word(target, ((saves >> KW_RULE_OTHERS_BITS) - at) * KW_WORD);
	}
	return interrupted_register(frame, target, number);
}

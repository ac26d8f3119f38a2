/* Tells from the instructions at a pc how much of its frame a compiled method has made. */
#pragma once

#include "shared/unwind_target.h"

/* No prologue is longer. */
#define HOTSPOT_PROLOGUE_BYTES 64

enum hotspot_shape {
	HOTSPOT_NO_FRAME,
	HOTSPOT_FULL_FRAME,
	HOTSPOT_BY_POINTER,
	HOTSPOT_ONLY_LINK, /* the frame is the saved frame pointer and the return address */
	HOTSPOT_SHAPES_TO_TRY,
	HOTSPOT_UNSAVED, /* the frame has its size, but the registers are not in it yet */
};

/*
 *	mov [rsp - N], eax	push rbp	sub rsp, N		the usual prologue
 *	sub rsp, N		mov [rsp + N - 8], rbp			that of a small leaf
 *	add rsp, N		pop rbp		cmp rsp, [r15 + N]	ja	ret
 */
static __always_inline enum hotspot_shape
hotspot_x86_shape(const struct kw_target *target, __u64 pc, bool in_prologue, __u64 frame_bytes)
{
	__u64 bytes = target_code(target, pc - 1), code = bytes >> 8;
	__u32 start = code & 0xffffff;

	if ((__u8)code == 0xc3 || start == 0xa73b49 || start == 0x673b49 ||
	    ((__u16)code == 0x870f && code >> 48 == 0xc3))
		return HOTSPOT_NO_FRAME;
	if ((__u8)code == 0x5d)
		return HOTSPOT_ONLY_LINK;
	if (!in_prologue)
		return HOTSPOT_FULL_FRAME;
	if ((__u8)code == 0x55 || (start == 0x248489 && code >> 48 == 0xff))
		return HOTSPOT_NO_FRAME;
	if (start == 0xec8148 || start == 0xec8348)
		return (__u8)bytes == 0x55 || bytes << 56 == 0xecULL << 56 ? HOTSPOT_ONLY_LINK
									   : HOTSPOT_NO_FRAME;
	if (start == 0xec8b48) /* mov rbp, rsp */
		return HOTSPOT_ONLY_LINK;
	return code << 24 >> 24 == ((frame_bytes - 2 * KW_WORD) << 32 | 0x246c8948)
		       ? HOTSPOT_UNSAVED
		       : HOTSPOT_FULL_FRAME;
}

#define HOTSPOT_ARM64_RET 0xd65f03c0
#define HOTSPOT_ARM64_COMPARE_SP 0xeb2863ff
#define HOTSPOT_ARM64_PUSH_LINK 0xa9bf7bfd
#define HOTSPOT_ARM64_POP_LINK 0xa8c17bfd

/*
 *	sub x9, sp, N	str xzr, [x9]	sub sp, sp, N	stp x29, x30, [sp, N - 16]
 *	stp x29, x30, [sp, -16]!	sub sp, sp, N			for a large frame
 *	ldp x29, x30, ...	add sp, sp, N	ldr x8, [x28, N]	cmp sp, x8	b.hi	ret
 */
static __always_inline enum hotspot_shape hotspot_arm64_shape(const struct kw_target *target,
							      __u64 pc, bool in_prologue)
{
	__u64 pair = target_code(target, pc);
	__u32 code = pair, next = pair >> 32, before = target_code(target, pc - 4);

	if (code == HOTSPOT_ARM64_RET || code == HOTSPOT_ARM64_COMPARE_SP ||
	    next == HOTSPOT_ARM64_COMPARE_SP || before == HOTSPOT_ARM64_COMPARE_SP)
		return HOTSPOT_NO_FRAME;
	if (code == HOTSPOT_ARM64_POP_LINK)
		return HOTSPOT_ONLY_LINK;
	if (!in_prologue)
		return HOTSPOT_FULL_FRAME;
	if (before == HOTSPOT_ARM64_PUSH_LINK || before == 0x910003fd) /* mov x29, sp */
		return HOTSPOT_ONLY_LINK;
	if ((code & 0xffc07fff) == 0xa9007bfd)
		return HOTSPOT_UNSAVED;
	return code == HOTSPOT_ARM64_PUSH_LINK || code == 0xf900013f ||
			       (code & 0xff8003e0) == 0xd10003e0 /* sub ANY, sp, N */
		       ? HOTSPOT_NO_FRAME
		       : HOTSPOT_FULL_FRAME;
}

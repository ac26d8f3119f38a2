/*
 * The layout of unwind tables, which the loader builds and the BPF programs read.
 *
 * A table is an array of words: a head, then rows sorted by file offset, then the distinct rules. A
 * row applies from its offset up to the next row's.
 */
#pragma once

#include "shared/base.h"

#define KW_UNWIND_FILES 4096
#define KW_UNWIND_SEARCH_STEPS 24
#define KW_UNWIND_MAX_ROWS (1U << KW_UNWIND_SEARCH_STEPS)

/* How to find the caller's stack pointer, which DWARF calls the CFA. */
enum kw_rule_kind {
	KW_RULE_FRAME_POINTER, /* nothing is known of the code: follow the frame pointer */
	KW_RULE_NONE,	       /* the frame's size is not known */
	KW_RULE_ENTRY,	       /* the frame has no caller */
	KW_RULE_SIGNAL,
	KW_RULE_UNCALLED, /* in no table: stands for a return address that follows no call */
	KW_RULE_SP,
	KW_RULE_FP,
	KW_RULE_PLT, /* the offset is the byte of a PLT entry at which a word has been pushed */

	/* These have an operand. */
	KW_RULE_REGISTER,      /* the operand is the DWARF number of the base register */
	KW_RULE_AT_FP,	       /* the CFA is stored at fp + offset, less `operand` words */
	KW_RULE_AT_SP,	       /* the same at sp + offset */
	KW_RULE_AT_SP_INDEXED, /* the same, less one word; that register counts more words of offset
				*/
	KW_RULE_GO_CGO,	       /* the operand is the word above sp that holds the goroutine */

	KW_RULE_GO_SYSTEM_STACK, /* like KW_RULE_SP, on the stack of the thread's goroutine */
	KW_RULE_GO_MORESTACK,	 /* the caller is where the thread's goroutine will resume */
	KW_RULE_GO_INJECTED,	 /* like KW_RULE_SP, but a signal handler made the call */
};

/* DWARF register numbers. */
enum {
	KW_X86_BX = 3,
	KW_X86_DI = 5,
	KW_X86_FP = 6,
	KW_X86_SP = 7,
	KW_X86_R12 = 12,
	KW_X86_R14 = 14,
	KW_X86_PC = 16,
	KW_ARM64_X19 = 19,
	KW_ARM64_X28 = 28,
	KW_ARM64_FP = 29,
	KW_ARM64_LR = 30,
	KW_ARM64_SP = 31,
};

#define KW_WORD 8

/* A register's location is a number of words below the CFA, or one of these: */
#define KW_SAVED_NOWHERE 0 /* the register is unchanged */
#define KW_SAVED_UNKNOWN 0xffff
#define KW_SAVED_ABOVE_SP                                                                          \
	0x8000 /* plus the words; on x86, for fp in a rule that has an operand                     \
		*/

#define KW_RULE_OFFSET_BITS 23
#define KW_RULE_OPERAND_BITS 5

/*
 * `others` tells of the remaining registers that a function must preserve.
 *
 *	x86-64	five locations of 4 bits, for rbx and r12 to r15; 0xf is unknown
 *	arm64	the location of the return address in 16 bits, then a bit for each three registers
 *		from x19, which is set if the function has saved one of them
 */
#define KW_RULE_OTHERS_BITS 20
#define KW_X86_OTHER_UNKNOWN 0xf
#define KW_ARM64_RETURN_BITS 16

struct kw_rule {
	__u64 kind : 4;
	__u64 in_link : 1; /* the return address is in lr, or on x86 in rdi */
	__u64 fp_at : 16;
	__u64 others : KW_RULE_OTHERS_BITS;
	__s64 offset : KW_RULE_OFFSET_BITS; /* in words; an operand takes the lowest bits */
};

/* The first bit of a register in `others`, or -1 if a function need not preserve it. */
static __always_inline int kw_others_shift(bool arm64, __u32 number)
{
	if (arm64)
		return number - KW_ARM64_X19 <= KW_ARM64_X28 - KW_ARM64_X19
			       ? KW_ARM64_RETURN_BITS + (int)((number - KW_ARM64_X19) / 3)
			       : -1;
	if (number - KW_X86_R12 < 4)
		return 4 * (int)(number - KW_X86_R12 + 1);
	return number == KW_X86_BX ? 0 : -1;
}

union kw_unwind_word {
	__u64 bits;
	struct {
		__u32 rows;
		__u32 used; /* since the loader last cleared it */
	} head;
	struct {
		__u32 offset;
		__u32 rule; /* index of a word */
	} row;
	struct kw_rule rule;
};

/* The kernel's identity of a file. All zeros for the vDSO. */
struct kw_file {
	__u64 inode;
	__u64 size;
	__u64 changed;
	__u32 device;
	__u32 generation;
};

static inline __u64 kw_file_hash(const struct kw_file *file)
{
	return (file->inode ^ file->changed ^ (__u64)file->device << 32) * KW_GOLDEN >> 16;
}

/* When a file's table was last requested. */
struct kw_last_request {
	__u64 hash;
	__u64 when;
};

/* Sent by an unwind that found no table. */
struct kw_table_request {
	struct kw_file file;
	__u64 address;
	__u64 pid;
};

/* Why an unwind stopped. Except for KW_END_UNSURE, it can follow the frames as a terminator. */
enum kw_unwind_end {
	KW_END_UNSURE = 1, /* frame pointers ran out, perhaps at the stack's real end */
	KW_END_WHOLE,
	KW_END_NO_TABLE,
	KW_END_NO_RULE,
	KW_END_BAD_STACK,
	KW_END_DEPTH,
	KW_END_NO_STACK,
	KW_END_GUEST, /* the sample is of a VM's guest, and has no frames */
	KW_ENDS,
};

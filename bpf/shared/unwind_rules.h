/*
 * The tables by which user stacks are walked, which the loader builds and the BPF programs read.
 *
 * A table is an array of words: a head, then rows in order of their offsets in the file, then the
 * distinct rules. A row holds from its offset up to the next row's.
 */
#pragma once

#include "shared/base.h"

#define KW_UNWIND_FILES 4096
#define KW_UNWINDER_WORDS 18 /* the state of a walk */
#define KW_UNWIND_SEARCH_STEPS 24
#define KW_UNWIND_MAX_ROWS (1U << KW_UNWIND_SEARCH_STEPS)

/* How to find the caller's stack pointer, which DWARF calls the CFA. */
enum kw_rule_kind {
	KW_RULE_FRAME_POINTER, /* there is no other information */
	KW_RULE_NONE,	       /* nor is that to be trusted */
	KW_RULE_ENTRY,	       /* the frame has no caller */
	KW_RULE_SIGNAL,
	KW_RULE_SP,
	KW_RULE_FP,
	KW_RULE_BX,    /* x86's lazy binding */
	KW_RULE_AT_FP, /* it is stored there, by a function that aligns its stack */
	KW_RULE_AT_SP, /* the same, less a word, in assembly */
	KW_RULE_PLT,   /* the offset is the byte of an entry from which a word has been pushed */
};

/* A register is saved so many words below the CFA, or else: */
#define KW_SAVED_NOWHERE 0 /* it is unchanged */
#define KW_SAVED_UNKNOWN 0xffff

#define KW_RULE_KIND_MASK 0xf
#define KW_RULE_IN_LINK 0x10 /* the return address is in lr, or on x86 in rdi */
#define KW_RULE_OFFSET_SHIFT 5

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
	struct kw_rule {
		__s32 cfa; /* the kind, the flag and the offset */
		__u16 fp_at;
		__u16 other_at; /* rbx on x86, and the return address on arm64 */
	} rule;
};

/* A file as the kernel knows it. All is zero for the vDSO. */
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

/* When a file's table was last asked for. */
struct kw_asked {
	__u64 hash;
	__u64 when;
};

/* From a walk that found no table. */
struct kw_table_request {
	struct kw_file file;
	__u64 address;
	__u64 pid;
};

/* Why a walk has stopped. But for the first, it follows the last frame, in place of an address. */
enum kw_unwind_end {
	KW_END_UNSURE = 1, /* at the end of frame pointers, which may be the stack's too */
	KW_END_WHOLE,
	KW_END_NO_TABLE,
	KW_END_NO_RULE,
	KW_END_BAD_STACK,
	KW_END_DEPTH,
	KW_END_NO_STACK,
	KW_END_GUEST, /* the sample is of a virtual machine, and this is its only word */
	KW_ENDS,
};

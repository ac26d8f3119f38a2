/*
 * The layout of unwind tables, which the loader builds and the BPF programs read.
 *
 * A table is an array of words: a head, then rows sorted by file offset, then the distinct rules. A
 * row applies from its offset up to the next row's.
 */
#pragma once

#include "shared/base.h"

#define KW_UNWIND_FILES 4096
#define KW_UNWINDER_WORDS 18 /* size of struct kw_unwinder */
#define KW_UNWIND_SEARCH_STEPS 24
#define KW_UNWIND_MAX_ROWS (1U << KW_UNWIND_SEARCH_STEPS)

/* How to find the caller's stack pointer, which DWARF calls the CFA. */
enum kw_rule_kind {
	KW_RULE_FRAME_POINTER, /* no CFI: follow the frame pointer */
	KW_RULE_NONE,	       /* no CFI, and no usable frame pointer */
	KW_RULE_ENTRY,	       /* the frame has no caller */
	KW_RULE_SIGNAL,
	KW_RULE_SP,
	KW_RULE_FP,
	KW_RULE_BX,    /* x86's lazy binding */
	KW_RULE_AT_FP, /* stored at fp + offset, by a function that aligns its stack */
	KW_RULE_AT_SP, /* stored at sp + offset, less a word, by assembly code */
	KW_RULE_PLT,   /* the offset is where in a PLT entry a word has been pushed */
};

/* A register's location is a number of words below the CFA, or one of these: */
#define KW_SAVED_NOWHERE 0 /* the register is unchanged */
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

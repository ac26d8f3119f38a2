/*
 * What the BPF programs and the loader exchange about language runtimes, such as CPython.
 *
 * A walk stores a frame of the language as one word: the id of a site, which is a position in a
 * function. The id is a hash of whatever tells that function from every other that its address has
 * had. The first walk that meets a site sends a request, from which the loader reads its names.
 */
#pragma once

#include "runtime_list.h"
#include "shared/base.h"

enum kw_runtime_kind {
#define X(name) KW_RUNTIME_##name,
	RUNTIME_LIST(X)
#undef X
	KW_RUNTIME_KINDS,
};

/* What kind of code an address is in. */
enum kw_code {
	KW_CODE_PLAIN,
	KW_CODE_ANONYMOUS,
	KW_CODE_RUNTIME, /* plus an enum kw_runtime_kind: the runtime's own file */
	KW_CODES = 16,
};

_Static_assert(KW_CODE_RUNTIME + KW_RUNTIME_KINDS <= KW_CODES, "too many runtimes");

/*
 * The top two bits of a word of a user stack say whether it is more than an address. An address in
 * a runtime's file has its enum kw_code in the next four.
 */
#define KW_TAG_SHIFT 62
#define KW_TAG_RUNTIME_FILE 1ULL
#define KW_TAG_SITE 2ULL
#define KW_CODE_SHIFT 58

#define KW_RUNTIME_BUILDS 512
#define KW_RUNTIME_FILES 16384
#define KW_RUNTIME_CACHE 8192
#define KW_RUNTIME_SEGMENTS 4
#define KW_LAYOUT_WORDS 24

/* In the map from files to builds. Any other value is an index. */
#define KW_NO_RUNTIME (~0U)

/* An executable PT_LOAD segment. */
struct kw_load_segment {
	__u64 offset;
	__u64 size;
	__u64 address;
};

/* One file that holds a runtime. Addresses are those of its symbols, before it is loaded. */
struct kw_runtime_build {
	__u32 kind;
	__u32 compiles;	  /* it runs the language as machine code in anonymous memory */
	__u64 end;	  /* of the last segment */
	__u64 lock_start; /* a timed wait on a futex in here is for the runtime's global lock */
	__u64 lock_bytes;
	struct kw_load_segment segments[KW_RUNTIME_SEGMENTS];
	__u64 layout[KW_LAYOUT_WORDS]; /* the runtime's own struct */
};

#define KW_GUARDS 3
#define KW_BLOCKS 3

/* Stands for the position of a site that needs none, because lines are not wanted. */
#define KW_NO_POSITION 0x80000000U

/* Room for each block. A longer one is cut. */
#define KW_BLOCK_BYTES(index) ((index) == 0 ? 256 : (index) == 1 ? 512 : 1152)
#define KW_BLOCK_AT(index) ((index) == 0 ? 0 : (index) == 1 ? 256 : 768)
#define KW_ALL_BLOCK_BYTES (KW_BLOCK_AT(KW_BLOCKS - 1) + KW_BLOCK_BYTES(KW_BLOCKS - 1))

/*
 * The loader gets to a site some milliseconds later, when its function may be gone. So a request
 * carries the values of guards, which are words that change when that happens. It can also carry
 * copies of blocks of memory, which make the names independent of the process.
 */
struct kw_site {
	__u64 id;
	__u64 subject; /* only the runtime knows what these two mean */
	__u64 position;
	__u64 guards[KW_GUARDS]; /* addresses */
	__u64 blocks[KW_BLOCKS];
	__u16 sizes[KW_BLOCKS]; /* if the first is 0, there are no blocks */
	__u16 build;
};

struct kw_name_request {
	struct kw_site site; /* a block that could not be read has size 0 */
	__u64 pid;
	__u64 values[KW_GUARDS]; /* 0 if one could not be read */
	__u8 bytes[];
};

/* The sites that have been sent, in sets that each fill a cache line. */
#define KW_SENT_SETS 16384
#define KW_SENT_WAYS 8

struct kw_sent_sites {
	__u64 ids[KW_SENT_WAYS];
};

#define KW_BUFFER_BYTES 320
#define KW_STATE_WORDS 16

enum kw_step {
	KW_STEP_NATIVE, /* the runtime has nothing before the next native frame */
	KW_STEP_AGAIN,
	KW_STEP_SITE, /* `site` is the next frame */
};

/* A runtime's part of a walk; see runtime_walk.h. */
struct kw_runtime_walk {
	__u64 buffer[KW_BUFFER_BYTES / sizeof(__u64)];
	__u64 state[KW_STATE_WORDS]; /* the runtime's own struct, whose first word starts as 0 */
	struct kw_site site;
	__u64 sent_id; /* the last that this walk found to have been sent */
	__u64 process; /* a hash, which changes at an exec */
	__u64 thread_pointer;
	__u64 idle_until; /* the runtime need not be asked while the native sp is at most this */
	__u64 bias;	  /* what to add to the addresses of the runtime's symbols */
};

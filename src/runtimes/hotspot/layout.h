/* Where one build of HotSpot keeps what a walk needs. Offsets are in bytes. */
#pragma once

#include "shared/runtimes.h"

#define HOTSPOT_MAX_HEAPS 3

/* A symbol's random hash, its length and its first characters. Its refcount is before those. */
#define HOTSPOT_SYMBOL_IDENTITY 2

/* A site's position has its type in the upper half. KW_NO_POSITION is a flag in the lower. */
#define HOTSPOT_TYPE_SHIFT 32

enum hotspot_site {
	HOTSPOT_INTERPRETED, /* the subject is a Method, and the position a bytecode index */
	HOTSPOT_COMPILED,    /* an nmethod, and the offset from it of the pc */
	HOTSPOT_STUB,	     /* another CodeBlob */
	HOTSPOT_CALL_STUB,   /* through which native code calls Java */
};

struct hotspot_layout {
	/* Addresses of variables. */
	__u64 heaps;
	__u64 interpreter;
	__u64 call_stub_return;
	__u64 collected_heap;

	__u16 is_arm64;
	__u16 major;
	__u16 array_length;
	__u16 array_data;
	__u16 heap_memory;
	__u16 heap_segment_map;
	__u16 heap_segment_shift;
	__u16 space_low;
	__u16 space_high;
	__u16 queue_buffer;
	__u16 queue_limit;
	__u16 block_bytes;
	__u16 collections;

	__u16 blob_bytes; /* as far as any blob is read */
	__u16 blob_name;
	__u16 blob_header_bytes;
	__u16 blob_frame_words;
	__u16 blob_code;

	__u16 nmethod_bytes;
	__u16 nmethod_method;
	__u16 nmethod_id;
	__u16 nmethod_entry;
	__u16 nmethod_deopt;
	__u16 nmethod_handle_deopt; /* for calls of method handles */
	__u16 nmethod_original_pc;
	__u16 nmethod_metadata;
	__u16 nmethod_pcs;
	__u16 nmethod_pcs_end;
	__u16 nmethod_scopes;
	__u16 nmethod_immutable;
	__u16 nmethod_relocation_bytes;

	__u16 pc_bytes;
	__u16 pc_offset;
	__u16 pc_scope;
	__u16 pc_flags;

	__u16 method_const;
	__u16 const_bytes;
	__u16 const_words; /* with the bytecode and the tables */
	__u16 const_pool;
	__u16 const_flags;
	__u16 const_code_bytes;
	__u16 const_name;
	__u16 pool_bytes;
	__u16 pool_holder;
	__u16 pool_source;
	__u16 class_name;
	__u16 symbol_length;
	__u16 symbol_text;
};

/* In JDK 25 a blob has offsets where it had addresses, and an nmethod's tables are elsewhere. */
static __always_inline bool hotspot_has_offsets(const struct hotspot_layout *layout)
{
	return layout->major >= 25;
}

/* The compile id is unique. The word that ends in it has nothing else that changes. */
static __always_inline __u16 hotspot_id_offset(const struct hotspot_layout *layout)
{
	return layout->nmethod_id - sizeof(__u32);
}

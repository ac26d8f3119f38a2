/* Where one build of CPython keeps what a walk needs. Offsets are in bytes. */
#pragma once

#include "shared/runtimes.h"

/* In every object that has a length: strings, bytes and types. */
#define PYTHON_TYPE 8
#define PYTHON_LENGTH 16
#define PYTHON_TYPE_SIZE 32 /* tp_basicsize */
#define PYTHON_BYTES_DATA 32
#define PYTHON_THREAD_NEXT 8

/* In the state of the GIL. */
#define PYTHON_GIL_HOLDER 8
#define PYTHON_GIL_LOCKED 16
#define PYTHON_GIL_FUTEX 72

#define PYTHON_MAX_TEXT_BYTES 16384

/* A block starts with the length, the hash, and for a string the state. */
#define PYTHON_HEAD_BYTES 24

/* The bits of a string's state. A compact one has its text right after its header. */
#define PYTHON_CHARACTER_BYTES(state) ((state) >> 2 & 7)
#define PYTHON_COMPACT (1 << 5)
#define PYTHON_ASCII (1 << 6)

/* The blocks and guards of a site, whose subject is the first line. */
enum python_part {
	PYTHON_NAME,
	PYTHON_FILE,
	PYTHON_LINES,
};

/* What ties the Python frames that one call of the interpreter's loop runs to the native stack. */
enum python_anchor {
	PYTHON_BY_ADDRESS, /* 3.9: each native frame in the loop's code runs one */
	PYTHON_BY_CFRAME,  /* 3.10: the loop has a C frame on the stack, and runs one */
	PYTHON_BY_CFRAMES, /* 3.11 and 3.12: that C frame points to the innermost of several */
	PYTHON_BY_ENTRY,   /* later: the outermost is an entry frame, which lies on the stack */
};

struct python_range {
	__u64 start;
	__u64 size;
};

struct python_layout {
	__u64 interpreters;	     /* the address of the list's head */
	struct python_range loop[2]; /* the hot part and the cold part */
	__u16 interpreter_next;
	__u16 interpreter_threads;
	__u16 thread_id;
	__u16 thread_frame;  /* or 0, if only its C frame has that */
	__u16 thread_cframe; /* or 0 */
	__u8 minor;
	__u8 anchor;
	__u8 cframe_previous;
	__u8 cframe_frame;
	__u8 frame_size; /* as far as it is read */
	__u8 frame_previous;
	__u8 frame_code;
	__u8 frame_position;
	__u8 frame_owner;     /* or 0 */
	__u8 frame_stack_top; /* or 0 */
	__u8 code_size;	      /* as in its type */
	__u8 code_first_line;
	__u8 code_parts[KW_BLOCKS];
	__u8 ascii_text;
	__u8 compact_text;
};

/* From 3.11 the bytecode follows the code object, and a frame's position is a pointer into it. */
static __always_inline bool python_has_inline_code(const struct python_layout *layout)
{
	return layout->minor >= 11;
}

static __always_inline __u64 python_text_offset(const struct python_layout *layout, __u32 state)
{
	return state & PYTHON_ASCII ? layout->ascii_text : layout->compact_text;
}

/* The state of a walk through a user stack. unwind_step.h has the steps. */
#pragma once

#include "shared/unwind_rules.h"

/* How many frames that save registers a walk remembers. */
#define KW_SAVES 8

/* arm64 may sign a return address in the bits above these. */
#define KW_ADDRESS_MASK ((1ULL << 48) - 1)

/* A saved register. The value is read from the stack only if a rule needs it. */
struct kw_register {
	__u64 value;
	bool is_address;
};

struct kw_frame {
	__u64 pc;
	__u64 sp;
	__u64 link; /* valid only in an interrupted frame */
	struct kw_register fp;

	/*
	 * Few rules need any other register, so those are found on demand. `saves` is a ring with
	 * the CFA and `others` of the latest frames that saved some. A register that none of them
	 * saved is as it was in the signal frame, or else in the leaf.
	 */
	__u64 saves[KW_SAVES];
	__u64 signal_frame;
	__u32 nr_saves;

	__u8 end; /* enum kw_unwind_end, or 0 while unwinding */
	bool begun;
	bool interrupted; /* pc is not a return address */
	bool by_pointer;  /* pc came from a frame pointer, and on arm64 sp is only a bound */
};

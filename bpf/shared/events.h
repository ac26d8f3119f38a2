/* The layout of the records of trace events, which the BPF programs share with the loader. */
#pragma once

#include "shared/pairs.h"

#define KW_CHAIN_DEPTH 128
#define KW_SELF_INDUCED_PIDS 8

/*
 * After it come config.singles.kernel_depth words for the kernel's frames. Then a run has
 * user_depth for the user's and walk_words of scratch, and a wait a holder and a time for each
 * share.
 */
struct kw_event {
	__u64 start;
	__u64 end;
	__u64 self;   /* for a gap, how many */
	__u64 waited; /* 1 + its latency, or 0 */
	__u32 row;    /* of work; for a wait, the CPU */
	__u16 shares;
	__u8 kernel_frames;
	__u8 user_frames;
	__u32 class;
	struct kw_who who; /* the task that waited, or whose user stack it is */
	__u64 words[];
};

/* What must be remembered of a task's work item or wait until it ends. Parallel to the slots. */
struct kw_pending_event {
	__u64 work_waited;
	__u8 work_self_induced; /* see echo.h */
	__u8 wait_self_induced;
};

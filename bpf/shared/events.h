/* The layout of trace events in the ring, shared by the BPF programs and the loader. */
#pragma once

#include "shared/pairs.h"

#define KW_EVENT_STACK_DEPTH 128
#define KW_EVENT_UNWINDERS 6 /* for each CPU: more than the hooks that walk stacks */
#define KW_OUTPUT_PIDS 8

/*
 * `words` starts with config.events.kernel_depth kernel frames. For a run, user_depth user frames
 * follow. For a wait, an owner and a time for each share.
 * A sleep is like a run, with a struct kw_sleep_detail at the end.
 */
struct kw_event {
	__u64 start;
	__u64 end;
	__u64 self;   /* self time; for a gap, the number of events lost */
	__u64 waited; /* 1 + the latency, or 0 */
	__u32 row;    /* the work row; for a task, the CPU */
	__u16 shares;
	__u8 kernel_frames;
	__u8 user_frames;
	__u16 class;
	__u16 state;		/* of a task */
	struct kw_identity who; /* the task, or for work the owner of the user stack */
	__u64 words[];
};

/* State kept until a task's work item or wait ends. Indexed like the task slots. */
struct kw_pending_event {
	__u64 work_waited;
	__u8 work_level; /* see events/self_induced.h */
	__u8 wait_level;
};

/* A task's identity, unique within one boot. Shared by the BPF programs and the model. */
#pragma once

#include <linux/types.h>

/* Packed, so that a key that holds it has no padding and can be hashed as bytes. */
struct task_id {
	__u64 start_ns; /* tids and pids are reused, so each needs its start time */
	__u64 process_start_ns;
	__s32 tid;
	__s32 pid;
	__u32 exec_id; /* after an exec a task runs another program, and counts as a new task */
} __attribute__((packed, aligned(4)));

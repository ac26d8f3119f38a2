/* The records in which the BPF programs tell the loader of processes and their command lines. */
#pragma once

#include "shared/tables.h"

#define KW_SHORT_CMDLINE 256
#define KW_LONG_CMDLINE 4096

/* A longer one keeps this much of its start, and its end, where a compiler's input is. */
#define KW_CMDLINE_HEAD 1024

/* One program of one process: an exec starts another. */
struct kw_process_id {
	__u64 start_ns;
	__s32 pid;
	__u32 exec_id;
};

struct kw_process {
	struct kw_process_id id;
	struct kw_process_id forked_by; /* if that was not seen, the parent */
	__u64 cpu_ns; /* so far, less that of other threads that are still alive */
	char name[KW_COMM_LEN];
	__u32 ppid;
	__u16 cmdline_bytes;
	bool is_chosen; /* by -p or --tree, or as the command */
	bool cmdline_is_wanted;
	bool cmdline_is_cut;
	bool exited;
	char cmdline[]; /* each argument ends in a zero */
};

/* The least that any timing tool can do on a tracepoint: read the clock, and keep the reading. */
#include "vmlinux.h"

#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "Dual BSD/GPL";

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} timestamps SEC(".maps");

#define FLOOR(tracepoint)                                                                          \
	SEC("tp_btf/" #tracepoint)                                                                 \
	int tracepoint(void *arguments)                                                            \
	{                                                                                          \
		__u64 *timestamp = bpf_map_lookup_elem(&timestamps, &(__u32){ 0 });                \
                                                                                                   \
		if (timestamp)                                                                     \
			*timestamp = bpf_ktime_get_ns();                                           \
		return 0;                                                                          \
	}

FLOOR(sched_switch)
FLOOR(sched_waking)
FLOOR(softirq_raise)
FLOOR(softirq_entry)
FLOOR(softirq_exit)
FLOOR(irq_handler_entry)
FLOOR(irq_handler_exit)
FLOOR(workqueue_execute_start)
FLOOR(workqueue_execute_end)

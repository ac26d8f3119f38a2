/* Times the programs that are attached to sched_switch between these two. */
#include "vmlinux.h"

#include "shared/bucket.h"

#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "Dual BSD/GPL";

/* The benchmarks' loads run on this CPU. */
#define TIMED_CPU 1

__u64 began;
__u64 buckets[KW_BUCKETS];

SEC("tp_btf/sched_switch")
int before(void *arguments)
{
	if (bpf_get_smp_processor_id() == TIMED_CPU)
		began = bpf_ktime_get_ns();
	return 0;
}

SEC("tp_btf/sched_switch")
int after(void *arguments)
{
	if (bpf_get_smp_processor_id() == TIMED_CPU)
		buckets[bucket_of(bpf_ktime_get_ns() - began)]++;
	return 0;
}

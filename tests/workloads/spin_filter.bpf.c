/* A socket filter that holds each packet, and so the softirq that delivers it, for a known time. */
#include "vmlinux.h"

#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "Dual BSD/GPL";

const volatile __u64 spin_ns = 0;
__u64 spun_ns;

static long is_over(__u32 round, void *end)
{
	return bpf_ktime_get_ns() >= *(__u64 *)end;
}

SEC("socket")
int spin(struct __sk_buff *packet)
{
	__u64 start = bpf_ktime_get_ns();
	__u64 end = start + spin_ns;

	bpf_loop(1 << 20, is_over, &end, 0);
	spun_ns += bpf_ktime_get_ns() - start;
	return (int)packet->len;
}

/* The causes of a sleep that its registers do not show: what a descriptor is, and kernel locks. */
#include "sleeps/causes.h"

const volatile __u8 call_traits[KW_CALLS] = {};

/* An accepted socket inherits its listener's backlog, and a client's socket has none. */
static __always_inline __u32 network_facts(struct socket *socket)
{
	struct sock *sock = BPF_CORE_READ(socket, sk);
	bool serves = BPF_CORE_READ(socket, type) == SOCK_DGRAM
			      ? BPF_CORE_READ(sock, __sk_common.skc_state) != TCP_ESTABLISHED
			      : BPF_CORE_READ(sock, sk_max_ack_backlog) != 0;

	return FACT_ON_NETWORK | (serves ? FACT_ON_SERVER : 0);
}

/* An accepted socket has its listener's address. Neither end of a socketpair() has one. */
static __always_inline __u32 unix_facts(struct socket *socket)
{
	struct unix_sock *own = (void *)BPF_CORE_READ(socket, sk), *peer;

	if (!bpf_core_type_exists(struct unix_sock))
		return FACT_ON_PIPE;
	if (BPF_CORE_READ(own, addr))
		return FACT_ON_PIPE | FACT_ON_SERVER;
	peer = (void *)BPF_CORE_READ(own, peer);
	return BPF_CORE_READ(peer, addr) ? FACTS_OF_UNIX_CLIENT : FACT_ON_PIPE;
}

/* The verifier allows no direct read through a table of descriptors, hence the helper calls. */
__noinline __u32 descriptor_facts(__u64 entry)
{
	struct socket *socket;
	struct file *file;
	int family;

	if (!config.sleeps.reads_descriptors)
		return 0;
	bpf_probe_read_kernel(&file, sizeof(__u64), (const void *)entry);
	switch (BPF_CORE_READ(file, f_inode, i_mode) & S_IFMT) {
	case S_IFIFO:
		return FACT_ON_PIPE;
	case S_IFSOCK:
		socket = BPF_CORE_READ(file, private_data);
		family = BPF_CORE_READ(socket, ops, family);
		return family == AF_UNIX      ? unix_facts(socket)
		       : family == AF_NETLINK ? FACT_ON_EVENTS
					      : network_facts(socket);
	case S_IFREG:
	case S_IFBLK:
		return FACT_ON_FILE;
	default:
		return FACT_ON_EVENTS;
	}
}

/* A mutex fires this again, without the flag, once it stops spinning. */
SEC("tp_btf/contention_begin")
int BPF_PROG(on_contention_begin, void *lock, unsigned int flags)
{
	struct kw_sleeper *sleeper = flags & LCB_F_SPIN ? NULL : current_sleeper();

	if (sleeper)
		sleeper->lock = address_of(lock);
	return 0;
}

SEC("tp_btf/contention_end")
int BPF_PROG(on_contention_end, void *lock)
{
	struct kw_sleeper *sleeper = current_sleeper();

	if (sleeper && sleeper->lock == address_of(lock))
		sleeper->lock = 0;
	return 0;
}

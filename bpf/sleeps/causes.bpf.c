/* The causes of a sleep that its registers do not show: what a descriptor is, and kernel locks. */
#include "sleeps/causes.h"

const volatile __u8 call_traits[KW_CALLS] = {};

/*
 * TCP stores the interface on which a connection arrived as the new socket's multicast interface.
 * A client has none, since setsockopt() refuses to set that on a stream socket.
 */
static __always_inline bool has_arrival_interface(struct inet_sock *inet, int family)
{
	if (family != AF_INET && family != AF_INET6)
		return false;
	return BPF_CORE_READ(inet, mc_index) ||
	       (family == AF_INET6 && bpf_core_field_exists(inet->pinet6) &&
		BPF_CORE_READ(inet, pinet6, mcast_oif));
}

/* An accepted socket inherits its listener's backlog, but that may be 0, as a client's is. */
static __always_inline __u32 network_facts(struct socket *socket, int family)
{
	struct sock *sock = BPF_CORE_READ(socket, sk);
	short type = BPF_CORE_READ(socket, type);
	bool serves;

	if (type == SOCK_DGRAM)
		serves = BPF_CORE_READ(sock, __sk_common.skc_state) != TCP_ESTABLISHED;
	else
		serves = BPF_CORE_READ(sock, sk_max_ack_backlog) ||
			 (type == SOCK_STREAM && has_arrival_interface((void *)sock, family));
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
					      : network_facts(socket, family);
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

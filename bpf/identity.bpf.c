/* The parts of a task's identity that take a search. They run once per slot. */
#include "identity.h"

/* The verifier allows no direct read past numbers[0], hence the helper calls. */
__noinline __u32 pid_translate(__u64 pid)
{
	struct pid *ids = (struct pid *)pid;
	__u64 numbers = pid + bpf_core_field_offset(ids->numbers);
	__u32 levels;

	/* Linux 6.1 verifies this even if nothing calls it, and lockdown has no such helper. */
	if (!config.pid_ns)
		return 0;
	levels = BPF_CORE_READ(ids, level);
	for (__u64 level = 1; level <= levels && level <= KW_PID_NS_DEPTH; level++) {
		struct upid *id =
			(struct upid *)(numbers + level * bpf_core_type_size(struct upid));

		if (BPF_CORE_READ(id, ns, ns.inum) == config.pid_ns)
			return BPF_CORE_READ(id, nr);
	}
	return 0;
}

/* The lookup also keeps an entry fresh in the LRU list. */
__noinline int cgroup_remember(__u64 id, __u64 parent, __u64 name)
{
	static const struct kw_cgroup blank = { .parent = KW_CGROUP_UNFINISHED };
	struct kw_cgroup *entry;

	if (bpf_map_lookup_elem(&cgroups, &id) ||
	    bpf_map_update_elem(&cgroups, &id, &blank, BPF_NOEXIST))
		return 0;
	entry = bpf_map_lookup_elem(&cgroups, &id);
	if (entry) {
		string_copy(entry->name, sizeof(entry->name), name);
		__sync_lock_test_and_set(&entry->parent, parent);
	}
	return 0;
}

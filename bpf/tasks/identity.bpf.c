/* The parts of a task's identity that need a search. They run once per slot. */
#include "tasks/identity.h"

KW_ARRAY(cgroups, struct kw_cgroup, BPF_F_MMAPABLE)

__u32 cgroup_epoch; /* the loader's count of its sweeps */
__u64 cgroups_in_use;

/* The verifier allows no direct read past numbers[0], hence the helper calls. */
__noinline __u32 pid_translate(__u64 pid)
{
	struct pid *ids = (struct pid *)pid;
	__u64 numbers = pid + bpf_core_field_offset(ids->numbers);
	__u32 levels;

	/* Linux 6.1 verifies this even if its calls are dead, and lockdown forbids the helper. */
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

/* Returns whether the entry holds the cgroup. If so, the loader's current sweep will keep it. */
static __always_inline bool cgroup_refresh(struct kw_cgroup *entry, __u64 id)
{
	__u32 epoch = kw_once(cgroup_epoch);

	if (kw_once(entry->id) != id)
		return false;
	if (entry->epoch != epoch)
		__sync_lock_test_and_set(&entry->epoch, epoch);
	return kw_once(entry->id) == id;
}

/* A cgroup may get a second entry, at an earlier probe. The loader frees the idle one. */
__noinline int cgroup_remember(__u64 id, __u64 parent, __u64 name)
{
	if (!config.cgroup_mask)
		return 0;
	for (__u32 probe = 0; probe < KW_CGROUP_PROBES; probe++) {
		struct kw_cgroup *entry = cgroups_at(probe_of(id, probe) & config.cgroup_mask);

		if (!entry || cgroup_refresh(entry, id))
			return 0;
		if (entry->id || __sync_val_compare_and_swap(&entry->id, 0, id))
			continue;
		entry->parent = parent;
		entry->epoch = cgroup_epoch;
		string_copy(entry->name, sizeof(entry->name), name);
		__sync_lock_test_and_set(&entry->ready, true);
		__sync_fetch_and_add(&cgroups_in_use, 1);
		return 0;
	}
	loss_count(KW_LOSS_CGROUP_TABLE);
	return 0;
}

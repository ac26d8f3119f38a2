/* Hooks for the creation and removal of cgroups, and for tasks that move between them. */
#include "tasks/slots.h"

#define SLICE_SUFFIX ".slice"
#define CONTAINER_ID_DIGITS 64

/* Scratch space for on_cgroup_made(), which cgroup_mutex serializes. */
static union kw_cgroup_name name;
static __u64 path_hash;
static bool has_long_name; /* which may hold a container's id */
static bool starts_with_slice;

/* Whether `name`, which has `length` bytes, is that of a systemd slice. */
static __always_inline bool name_is_slice(__u64 length)
{
	__u64 at = length - (sizeof(SLICE_SUFFIX) - 1);

	kw_opaque(at);
	return at <= sizeof(name) - sizeof(SLICE_SUFFIX) &&
	       !bpf_strncmp(name.text + at, sizeof(SLICE_SUFFIX), SLICE_SUFFIX);
}

/*
 * Prepends the name at `address` to the path so far, and returns whether the result is a target.
 * With cgroup_is_short, a target stays one when systemd slices are prepended.
 */
__noinline int path_prepend(__u64 address, int was_target)
{
	long size;

	name = (union kw_cgroup_name){};
	size = bpf_snprintf(name.text, sizeof(name), "%pks", &address, sizeof(address));
	path_hash = cgroup_path_hash(path_hash, &name);
	has_long_name |= size > CONTAINER_ID_DIGITS;
	starts_with_slice = name_is_slice(size - 1);
	if (bpf_map_lookup_elem(&target_paths, &(__u64){ path_hash }))
		return true;
	return was_target && config.targets.cgroup_is_short && starts_with_slice;
}

/*
 * Runs before any task can join the cgroup. Only the loader can tell a container's name, too late
 * for its first tasks. So whatever may be a container is a target until the loader says otherwise.
 */
SEC("tp_btf/cgroup_mkdir")
int BPF_PROG(on_cgroup_made, const struct cgroup *cgroup)
{
	__u64 id = cgroup_key(cgroup);
	int is_target = false;

	path_hash = 0;
	has_long_name = false;
	if (config.targets.new_containers)
		cgroup_remember_path(cgroup);
		/* Linux 6.1 rejects this loop as clang rotates it. */
#pragma unroll
	for (int depth = 0; depth < KW_CGROUP_DEPTH && cgroup_key(cgroup) != config.cgroup_root;
	     depth++) {
		is_target = path_prepend(address_of(cgroup->kn->name), is_target);
		cgroup = cgroup_parent(cgroup);
		if (!cgroup)
			return 0;
	}
	if (config.targets.new_containers && id >> KW_HIERARCHY_SHIFT == 0)
		is_target = has_long_name || !starts_with_slice;
	if (is_target && bpf_map_update_elem(&target_cgroups, &id,
					     &(bool){ !config.targets.new_containers }, BPF_ANY))
		loss_count(KW_LOSS_CGROUP_TABLE);
	return 0;
}

SEC("tp_btf/cgroup_rmdir")
int BPF_PROG(on_cgroup_removed, const struct cgroup *cgroup)
{
	bpf_map_delete_elem(&target_cgroups, &(__u64){ cgroup_key(cgroup) });
	return 0;
}

/* A task that moves itself may exit before the next tick would notice the move. */
SEC("tp_btf/cgroup_attach_task")
int BPF_PROG(on_cgroup_joined)
{
	struct kw_cpu *cpu = cpus_at(bpf_get_smp_processor_id());
	const struct task_struct *task = bpf_get_current_task_btf();
	struct kw_instant now;

	if (!cpu)
		return 0;
	kw_once(cpu->following_move) = true;
	if (running_task_has_moved(cpu, task)) {
		now = instant_take(&cpu->ledger);
		owner_changes(cpu, now.wall, true);
		slot_sync(cpu, task, ledger_task_clock(&cpu->ledger, now.irq_free));
	}
	kw_once(cpu->following_move) = false;
	return 0;
}

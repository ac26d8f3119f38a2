/* A task's identity: its names, its ids in the loader's PID namespace, its user and its cgroup. */
#pragma once

#include "core/maps.h"
#include "shared/cgroup_table.h"

#define KW_PID_NS_DEPTH 32
#define KW_HIERARCHY_SHIFT 48

/* Global functions, in identity.bpf.c. `pid` is the address of a struct pid. */
__u32 pid_translate(__u64 pid);
int cgroup_remember(__u64 id, __u64 parent, __u64 name);

static __always_inline void comm_copy(void *to, const struct task_struct *task)
{
	const __u64 *from = (const __u64 *)task->comm;

	((__u64 *)to)[0] = from[0];
	((__u64 *)to)[1] = from[1];
}

static __always_inline __u32 visible_tid(const struct task_struct *task)
{
	return config.pid_ns ? pid_translate(address_of(task->thread_pid)) : (__u32)task->pid;
}

static __always_inline __u32 visible_pid(const struct task_struct *task)
{
	return config.pid_ns ? visible_tid(task->group_leader) : (__u32)task->tgid;
}

/* The effective uid, which ps and top show, in the initial user namespace. */
static __always_inline __u32 uid_of(const struct task_struct *task)
{
	return task->real_cred->euid.val;
}

static __always_inline bool moves_are_followed(void)
{
	return config.cgroups || config.users;
}

/* Changes when the task moves to another cgroup, or becomes another user. */
static __always_inline __u32 membership_of(const struct task_struct *task)
{
	return (config.cgroups ? address_of(task->cgroups) : 0) ^ (config.users ? uid_of(task) : 0);
}

static __always_inline __u64 cgroup_id_of(const struct task_struct *task)
{
	return task->cgroups->dfl_cgrp->kn->id;
}

/* Ids are unique only within a hierarchy. cgroup v2 is hierarchy 0, so its key is its id. */
static __always_inline __u64 cgroup_key(const struct cgroup *cgroup)
{
	return cgroup->kn->id ^ (__u64)cgroup->root->hierarchy_id << KW_HIERARCHY_SHIFT;
}

/* NULL for the root. */
static __always_inline const struct cgroup *cgroup_parent(const struct cgroup *cgroup)
{
	const struct cgroup_subsys_state *parent = cgroup->self.parent;

	return parent ? parent->cgroup : NULL;
}

static __always_inline void cgroup_remember_path(const struct cgroup *cgroup)
{
	for (int depth = 0; cgroup && depth < KW_CGROUP_DEPTH; depth++) {
		const struct cgroup *parent = cgroup_parent(cgroup);

		cgroup_remember(cgroup_key(cgroup), parent ? cgroup_key(parent) : 0,
				address_of(cgroup->kn->name));
		cgroup = parent;
	}
}

/* A macro, since a store through a pointer to a packed struct would be split in two. */
#define TASK_ID_FILL(id, task)                                                                     \
	({                                                                                         \
		(id).start_ns = (task)->start_time;                                                \
		(id).process_start_ns = (task)->group_leader->start_time;                          \
		(id).tid = (__s32)visible_tid(task);                                               \
		(id).pid = (__s32)visible_pid(task);                                               \
		(id).exec_id = (task)->self_exec_id;                                               \
	})

static __always_inline void identity_fill(struct kw_task *slot, const struct task_struct *task)
{
	const struct task_struct *leader = task->group_leader;

	comm_copy(slot->comm, task);
	comm_copy(slot->process, leader);
	TASK_ID_FILL(slot->id, task);
	slot->kernel_thread = task->flags & PF_KTHREAD;
	slot->membership = membership_of(task);
	if (config.users)
		slot->uid = uid_of(task);
	if (config.cgroups) {
		slot->cgroup = cgroup_id_of(task);
		cgroup_remember_path(task->cgroups->dfl_cgrp);
	}
}

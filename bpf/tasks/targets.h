/* Tests whether a task is a target: one that a filter or a command selects. */
#pragma once

#include "tasks/followed.h"

/* Declares a set. Samples only look keys up, which takes no lock. */
#define KW_SET(name, key_type)                                                                     \
	KW_MAP(BPF_MAP_TYPE_HASH, 0, key_type, bool) name SEC(".maps") __weak;

KW_SET(target_ids, __u32)
KW_SET(target_cgroups, __u64) /* cgroup ids; the value is false until a container has its name */
KW_SET(target_paths, __u64)   /* hashes of the target paths, whether or not those cgroups exist */

/* Each has a bit for each pid. Every fork sets or clears the child's, so none is ever stale. */
KW_ARRAY(descendants, __u64, 0)
KW_ARRAY(named, __u64, 0) /* the process has a target name, or is just taking one */

static __always_inline bool is_descendant(const struct task_struct *task)
{
	__u32 pid = task->tgid;

	return pid_bit_test(descendants_at(pid / 64), pid);
}

static __always_inline bool is_named(const struct task_struct *task)
{
	__u32 pid = task->tgid;

	return config.targets.nr_names && pid_bit_test(named_at(pid / 64), pid);
}

static __always_inline bool is_command(const struct task_struct *task)
{
	return config.targets.loader && visible_pid(task->real_parent) == config.targets.loader;
}

static __always_inline bool is_in_target_cgroup(const struct task_struct *task, bool for_sure)
{
	const struct cgroup *cgroup = task->cgroups->dfl_cgrp;

	for (int depth = 0; cgroup && depth < KW_CGROUP_DEPTH; depth++) {
		const bool *is_sure =
			bpf_map_lookup_elem(&target_cgroups, &(__u64){ cgroup->kn->id });

		if (is_sure && (!for_sure || *is_sure))
			return true;
		cgroup = cgroup_parent(cgroup);
	}
	return false;
}

static __always_inline bool is_listed(__u32 key)
{
	return bpf_map_lookup_elem(&target_ids, &key);
}

/* Whether -p selects the task's process. */
static __always_inline bool is_in_target_process(const struct task_struct *task)
{
	return is_listed(visible_pid(task)) || is_named(task) ||
	       (config.targets.inherit && is_descendant(task));
}

static __always_inline bool task_passes_filter(const struct task_struct *task, bool for_sure)
{
	if (config.targets.none)
		return false;
	if (config.targets.loader && !config.targets.loader_limits_stacks && !is_descendant(task))
		return false;
	if (config.targets.by_id && !is_in_target_process(task) &&
	    !is_listed(visible_tid(task) | KW_TARGET_TID))
		return false;
	if (config.targets.by_user && uid_of(task) != config.targets.uid)
		return false;
	return !config.targets.cgroup || is_in_target_cgroup(task, for_sure);
}

/* This includes a new container, which the loader may yet find to be another one. */
static __always_inline bool task_is_measured(const struct task_struct *task)
{
	return config.targets.follows_wakers || task_passes_filter(task, false);
}

/* Half way through an exec, the user registers belong to a program that is no longer mapped. */
static __always_inline bool user_stack_is_readable(const struct task_struct *task)
{
	const struct mm_struct *mm = task->mm;

	return !(task->flags & PF_KTHREAD) && mm && mm->start_code &&
	       (!config.targets.loader_limits_stacks || is_descendant(task)) &&
	       task_is_followed(task);
}

/* Keeps the bits that say which processes have a target name, and which descend from a target. */
#pragma once

#include "tasks/targets.h"

static __always_inline void mark_descendant(const struct task_struct *task, bool value)
{
	__u32 pid = task->tgid;

	pid_bit_set(descendants_at(pid / 64), pid, value);
}

static __always_inline void mark_named(const struct task_struct *task, bool value)
{
	__u32 pid = task->tgid;

	pid_bit_set(named_at(pid / 64), pid, value);
}

static __always_inline bool name_is_target(const __u64 name[2])
{
	bool found = false;

#pragma unroll
	for (__u32 i = 0; i < KW_TARGET_NAMES; i++) {
		const volatile struct kw_name_pattern *pattern = &config.targets.names[i];

		if (i >= config.targets.nr_names || found)
			break;
		found = !(((name[0] ^ pattern->text[0]) & pattern->mask[0]) |
			  ((name[1] ^ pattern->text[1]) & pattern->mask[1]));
	}
	return found;
}

static __always_inline void marks_inherit(const struct task_struct *parent,
					  const struct task_struct *child)
{
	if (config.targets.loader)
		mark_descendant(child, is_descendant(parent));
	else if (config.targets.inherit)
		mark_descendant(child, is_in_target_process(parent));
	if (config.targets.nr_names)
		mark_named(child, name_is_target((const __u64 *)child->comm));
	if (config.targets.follows_wakers)
		waker_set_step(child, 0);
}

/* What a process becomes, as when a start script execs its server, descends from what it was. */
static __always_inline void marks_rename(const struct task_struct *task, const __u64 name[2])
{
	if (config.targets.inherit && is_named(task))
		mark_descendant(task, true);
	if (config.targets.nr_names)
		mark_named(task, name_is_target(name));
}

/* For a process that may be older than the hooks. Returns whether it has become a target. */
static __always_inline bool marks_catch_up(const struct task_struct *task, const __u64 name[2])
{
	if (!config.targets.by_id || is_in_target_process(task))
		return false;
	if (name_is_target(name))
		mark_named(task, true);
	if (config.targets.tree && is_in_target_process(task->real_parent))
		mark_descendant(task, true);
	return is_in_target_process(task);
}

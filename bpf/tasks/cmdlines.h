/*
 * Whose command lines may be read, and when. Besides a fork, an exec and an exit, that is at a
 * process's first few switches: a server's child rewrites its title just after the fork, and before
 * Linux 6.16 the memory is gone by the time of the exit's tracepoint.
 */
#pragma once

#include "tasks/targets.h"

#define KW_TITLE_READS 8

/* A global function, in processes.bpf.c. Reports the current task, if it is a target. */
int title_report(void);

/* With a command, only its own are read, even if all tasks are measured. */
static __always_inline bool cmdline_is_wanted(const struct task_struct *task)
{
	return config.processes.cmdlines && !(task->flags & PF_KTHREAD) &&
	       (!config.targets.loader_limits_stacks || is_descendant(task)) &&
	       task_passes_filter(task, true);
}

/* For a slot that has just been filled. */
static __always_inline void title_open(struct kw_task *slot, const struct task_struct *task)
{
	if (config.processes.cmdlines && task->pid == task->tgid)
		slot->title_reads = KW_TITLE_READS;
}

/* For a task that leaves its CPU. */
static __always_inline void title_follow(struct kw_task *slot)
{
	if (config.processes.cmdlines && slot->title_reads)
		slot->title_reads = title_report() ? slot->title_reads - 1 : 0;
}

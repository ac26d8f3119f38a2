/* Follows forks, execs, renames and exits: marks the targets, and reports each to the loader. */
#include "shared/processes.h"
#include "tasks/cmdlines.h"
#include "tasks/marks.h"

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} process_ring SEC(".maps");

bool targets_grew; /* in a pass of list_processes() */

/* What a hook knows beyond the task itself. */
struct process_change {
	const struct task_struct *forked_by;
	const __u64 *name;
	__u32 execs_to_come;
	bool exited;
	bool has_cmdline; /* it is wanted, and in a hook the current task's memory holds it */
};

static __always_inline void process_id_fill(struct kw_process_id *id,
					    const struct task_struct *task)
{
	id->start_ns = task->group_leader->start_time;
	id->pid = (__s32)visible_pid(task);
	id->exec_id = task->self_exec_id;
}

static __always_inline void process_fill(struct kw_process *record, const struct task_struct *task,
					 const struct process_change *change)
{
	process_id_fill(&record->id, task);
	record->id.exec_id += change->execs_to_come;
	process_id_fill(&record->forked_by, change->forked_by);
	record->cpu_ns = task->signal->sum_sched_runtime + task->se.sum_exec_runtime +
			 (task->pid == task->tgid ? 0 : task->group_leader->se.sum_exec_runtime);
	((__u64 *)record->name)[0] = change->name[0];
	((__u64 *)record->name)[1] = change->name[1];
	record->ppid = visible_pid(task->real_parent);
	record->is_chosen =
		config.targets.loader
			? is_descendant(task) || (change->execs_to_come && is_command(task))
			: config.targets.by_id && is_in_target_process(task);
	record->cmdline_is_wanted = change->has_cmdline;
	record->exited = change->exited;
}

static __always_inline void cmdline_read_ends(struct kw_process *record, const struct mm_struct *mm)
{
	const __u64 tail = KW_LONG_CMDLINE - KW_CMDLINE_HEAD;

	if (bpf_probe_read_user(record->cmdline, KW_CMDLINE_HEAD, (void *)mm->arg_start) ||
	    bpf_probe_read_user(record->cmdline + KW_CMDLINE_HEAD, tail,
				(void *)(mm->arg_end - tail)))
		return;
	record->cmdline_bytes = KW_LONG_CMDLINE;
	record->cmdline_is_cut = true;
}

/* A title that is longer than the arguments were runs on into the environment, up to a zero. */
static __always_inline void cmdline_read(struct kw_process *record, __u64 room,
					 const struct mm_struct *mm)
{
	__u64 size = mm->arg_end - mm->arg_start;
	char last = 0;
	long bytes;

	bpf_probe_read_user(&last, 1, (void *)(mm->arg_end - 1));
	if (last) {
		bytes = bpf_probe_read_user_str(record->cmdline, room, (void *)mm->arg_start);
		record->cmdline_bytes = bytes > 0 ? bytes : 0;
	} else if (size <= room) {
		kw_clamp(size, room);
		if (!bpf_probe_read_user(record->cmdline, size, (void *)mm->arg_start))
			record->cmdline_bytes = size;
	} else if (room == KW_LONG_CMDLINE) {
		cmdline_read_ends(record, mm);
	}
}

/* The verifier needs a constant size for each call, so this is inlined once for each `room`. */
static __always_inline struct kw_process *process_reserve(__u64 room, const struct mm_struct *mm)
{
	struct kw_process *record = bpf_ringbuf_reserve(&process_ring, sizeof(*record) + room, 0);

	if (!record)
		return NULL;
	record->cmdline_bytes = 0;
	record->cmdline_is_cut = false;
	if (room)
		cmdline_read(record, room, mm);
	return record;
}

/* The loader polls the ring, so nothing wakes it. */
static __always_inline void process_report(const struct task_struct *task,
					   const struct process_change *change)
{
	const struct mm_struct *mm = bpf_get_current_task_btf()->mm;
	struct kw_process *record;

	if (!config.processes.followed)
		return;
	if (!change->has_cmdline || !mm || !mm->arg_end)
		record = process_reserve(0, mm);
	else if (mm->arg_end - mm->arg_start <= KW_SHORT_CMDLINE)
		record = process_reserve(KW_SHORT_CMDLINE, mm);
	else
		record = process_reserve(KW_LONG_CMDLINE, mm);
	if (!record) {
		loss_count(KW_LOSS_PROCESSES);
		return;
	}
	process_fill(record, task, change);
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
}

static __always_inline struct process_change change_of(const struct task_struct *task)
{
	return (struct process_change){ task->real_parent, (const __u64 *)task->group_leader->comm,
					.has_cmdline = cmdline_is_wanted(task) };
}

/* Returns false if the task's command line is not wanted. */
__noinline int title_report(void)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	struct process_change change;

	if (!config.processes.cmdlines)
		return false;
	change = change_of(task);
	if (!change.has_cmdline)
		return false;
	/* In an exec, the memory and the count of execs change at different times. */
	if (!kw_bitfield(task, in_execve) && !(task->flags & PF_EXITING))
		process_report(task, &change);
	return true;
}

/* The child has not run yet, and its memory equals its parent's. */
SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, const struct task_struct *parent, const struct task_struct *child)
{
	struct process_change change;

	if (child->pid != child->tgid)
		return 0;
	marks_inherit(parent, child);
	change = change_of(child);
	change.forked_by = parent;
	process_report(child, &change);
	return 0;
}

/* This is attached before on_rename(), so it runs first, and an exec's new slot sees the marks. */
SEC("tp_btf/task_rename")
int BPF_PROG(on_process_renamed, const struct task_struct *task, const char *comm)
{
	bool by_exec = task == bpf_get_current_task_btf() && kw_bitfield(task, in_execve);
	__u64 name[2] = {};
	struct process_change change = { task->real_parent, name, .execs_to_come = by_exec };

	if (task->pid != task->tgid)
		return 0;
	string_copy((char *)name, sizeof(name), address_of(comm));
	marks_rename(task, name);
	process_report(task, &change);
	return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, const struct task_struct *task)
{
	struct process_change change;

	if (is_command(task))
		mark_descendant(task, true);
	change = change_of(task);
	if (change.has_cmdline)
		process_report(task, &change);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_process_exit, const struct task_struct *task)
{
	struct process_change change;

	if (task->signal->live.counter)
		return 0;
	change = change_of(task);
	change.exited = true;
	process_report(task, &change);
	return 0;
}

/*
 * Writes a record for each process, and for each thread of -t. A child may come before its parent,
 * so this must be repeated for as long as the targets grow.
 */
SEC("iter/task")
int list_processes(const struct bpf_iter__task *ctx)
{
	const struct task_struct *task = ctx->task;
	struct process_change change;
	struct kw_process record = {};

	if (!task || !task->signal->live.counter ||
	    (task->pid != task->tgid && !is_listed(visible_tid(task) | KW_TARGET_TID)))
		return 0;
	if (marks_catch_up(task, (const __u64 *)task->group_leader->comm))
		targets_grew = true;
	change = change_of(task);
	process_fill(&record, task, &change);
	bpf_seq_write(ctx->meta->seq, &record, sizeof(record));
	return 0;
}

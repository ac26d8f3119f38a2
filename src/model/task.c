#include "model/task.h"

#include "shared/dimensions.h"
#include "util/mem.h"
#include "util/text.h"

int task_compare(const struct task *a, const struct task *b)
{
	int order = COMPARE(a->id.pid, b->id.pid);

	order = order ?: COMPARE(a->id.tid, b->id.tid);
	order = order ?: COMPARE(a->id.process_start_ns, b->id.process_start_ns);
	order = order ?: COMPARE(a->id.start_ns, b->id.start_ns);
	order = order ?: COMPARE(a->id.exec_id, b->id.exec_id);
	return order ?: text_compare(a->cgroup.path, b->cgroup.path);
}

int task_compare_as_namer(const struct task_id *a, const struct task_id *b)
{
	return COMPARE(a->exec_id, b->exec_id) ?: COMPARE(a->tid == a->pid, b->tid == b->pid);
}

void task_keep_keys(struct task *task, unsigned int dimensions)
{
	struct task_id process = NO_TASK_ID;

	if (dimensions & BY(PROCESS)) {
		process.pid = task->id.pid;
		process.process_start_ns = task->id.process_start_ns;
	}
	if (!(dimensions & BY(THREAD)))
		task->id = process;
	if (!(dimensions & BY(CGROUP)))
		task->cgroup = (struct cgroup){ 0 };
}

void task_pool_strings(struct task *task, struct names *names)
{
	task->cgroup.path = names_add(names, task->cgroup.path);
	task->process = names_add(names, task->process);
}

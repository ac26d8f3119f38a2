#include "model/task.h"

#include "shared/dimensions.h"
#include "util/cgroup_name.h"
#include "util/mem.h"
#include "util/text.h"

static int compare_cgroups(const struct cgroup *a, const struct cgroup *b)
{
	if (a->path || b->path)
		return text_compare(a->path, b->path);
	return text_compare(a->namespace, b->namespace) ?: text_compare(a->pod, b->pod) ?: text_compare(a->container, b->container) ?: text_compare(a->unit, b->unit);
}

int task_compare_memberships(const struct task *a, const struct task *b)
{
	return compare_cgroups(&a->cgroup, &b->cgroup) ?: text_compare(a->user, b->user);
}

int task_compare(const struct task *a, const struct task *b)
{
	int order = COMPARE(a->id.pid, b->id.pid);

	order = order ?: COMPARE(a->id.tid, b->id.tid);
	order = order ?: COMPARE(a->id.process_start_ns, b->id.process_start_ns);
	order = order ?: COMPARE(a->id.start_ns, b->id.start_ns);
	order = order ?: COMPARE(a->id.exec_id, b->id.exec_id);
	return order ?: task_compare_memberships(a, b);
}

int task_compare_as_namer(const struct task_id *a, const struct task_id *b)
{
	return COMPARE(a->exec_id, b->exec_id) ?: COMPARE(a->tid == a->pid, b->tid == b->pid);
}

static void cgroup_keep_keys(struct cgroup *cgroup, unsigned int dimensions)
{
	if (dimensions & BY(CGROUP))
		return;
	cgroup->path = NULL;
	if (!(dimensions & BY(UNIT)))
		cgroup->unit = NULL;
	if (dimensions & (BY(THREAD) | BY(PROCESS) | BY(CONTAINER)))
		return;
	cgroup->container = NULL;
	if (!(dimensions & BY(POD)))
		cgroup->pod = cgroup->namespace = NULL;
}

void task_forget_ids(struct task *task)
{
	task->id = NO_TASK_ID;
	task->cmdline = task->ancestors = NULL;
	task->ppid = 0;
}

void task_keep_keys(struct task *task, unsigned int dimensions)
{
	if (!(dimensions & (BY(THREAD) | BY(PROCESS))))
		task_forget_ids(task);
	else if (!(dimensions & BY(THREAD)))
		task->id = (struct task_id){ .process_start_ns = task->id.process_start_ns,
					     .tid = NO_ID,
					     .pid = task->id.pid };
	if (!(dimensions & BY(USER))) {
		task->user = NULL;
		task->uid = 0;
	}
	if (!(dimensions & BY(CMDLINE)))
		task->cmdline = NULL;
	if (!(dimensions & BY(ANCESTORS)))
		task->ancestors = NULL;
	cgroup_keep_keys(&task->cgroup, dimensions);
}

void task_update(struct task *into, const struct task *from)
{
	into->process = from->process;
	into->kernel_thread &= from->kernel_thread;
	into->chosen |= from->chosen;
	if (into->cgroup.path && from->cgroup.path &&
	    (from->cgroup.container || from->cgroup.pod || from->cgroup.unit))
		into->cgroup = from->cgroup;
	if (!task_has_id(into))
		return;
	into->cmdline = from->cmdline ?: into->cmdline;
	into->ancestors = from->ancestors ?: into->ancestors;
	into->ppid = from->ppid ?: into->ppid;
}

void cgroup_derive_names(struct cgroup *cgroup, unsigned int keys, struct names *names)
{
	autofree char *id =
		cgroup->path && (keys & BY(CONTAINER)) ? cgroup_container_id(cgroup->path) : NULL;
	autofree char *unit = cgroup->path && (keys & BY(UNIT)) ? cgroup_unit(cgroup->path) : NULL;

	if (id)
		id[SHORT_ID_DIGITS] = '\0';
	cgroup->container = cgroup->container ?: names_add(names, id);
	cgroup->unit = cgroup->unit ?: names_add(names, unit);
}

char *cgroup_container_text(const struct cgroup *cgroup)
{
	if (!cgroup->namespace || !cgroup->pod)
		return cgroup->container || cgroup->pod
			       ? mem_strdup(cgroup->container ?: cgroup->pod)
			       : NULL;
	return mem_format("%s/%s%s%s", cgroup->namespace, cgroup->pod, cgroup->container ? "/" : "",
			  cgroup->container ?: "");
}

void task_pool_strings(struct task *task, struct names *names)
{
	const char **strings[] = {
		&task->user,	   &task->cgroup.path,	    &task->cgroup.container,
		&task->cgroup.pod, &task->cgroup.namespace, &task->cgroup.unit,
		&task->process,	   &task->cmdline,	    &task->ancestors
	};

	for (size_t i = 0; i < ARRAY_SIZE(strings); i++) {
		if (*strings[i])
			*strings[i] = names_add(names, *strings[i]);
	}
}

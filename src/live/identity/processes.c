#include "live/identity/processes.h"

#include "kwork.skel.h"
#include "live/identity/cmdline.h"
#include "live/identity/process_table.h"
#include "live/identity/titles.h"
#include "model/ancestors.h"
#include "system/machine.h"
#include "util/log.h"

/* Stacks and trace events are named within this time of their task's exit. */
#define KEPT_AFTER_EXIT_NS NS_PER_S

#define MAX_LISTINGS 64

struct process *processes_find(const struct processes *processes, struct kw_process_id id)
{
	return hash_find(processes->by_id, &id, sizeof(id));
}

static void end(struct processes *processes, struct process *process)
{
	if (process->ended_ns)
		return;
	process->ended_ns = processes->now_ns;
	DL_DELETE(processes->running, process);
	DL_APPEND(processes->ended, process);
}

static bool is_left_out(const struct process *process)
{
	return process->has_chosen_ancestor && !process->is_chosen;
}

static void count_cpu_time(struct processes *processes, struct process *process, uint64_t cpu_ns)
{
	if (is_left_out(process) && cpu_ns > process->counted_ns) {
		processes->left_out_ns += cpu_ns - process->counted_ns;
		process->counted_ns = cpu_ns;
	}
}

static void continue_program(struct processes *processes, struct process *process,
			     struct process *before)
{
	process->ancestors = before->ancestors ? mem_strdup(before->ancestors) : NULL;
	process->ppid = before->ppid;
	process->has_chosen_ancestor = before->has_chosen_ancestor;
	process->counted_ns = before->counted_ns;
	process->is_chosen = before->is_chosen;
	process->has_parents_name = before->has_parents_name;
	memcpy(process->name, before->name, KW_COMM_LEN);
	end(processes, before);
}

/* `parent` may be the process itself. kwork is no busy child of the shell that started it. */
static void descend(const struct processes *processes, struct process *process,
		    const struct process *parent)
{
	char *ancestors =
		processes->query->keys & BY(ANCESTORS)
			? ancestors_extend(parent->ancestors, parent->id.pid, parent->name)
			: NULL;

	free(process->ancestors);
	process->ancestors = ancestors;
	process->has_chosen_ancestor =
		(parent->is_chosen || parent->has_chosen_ancestor) && process->id.pid != getpid();
}

static struct process *add(struct processes *processes, const struct kw_process *record)
{
	struct kw_process_id id = record->id;
	struct process *process = mem_new(struct process, .id = id, .ppid = record->ppid);
	struct process *before = processes_find(
		processes, (struct kw_process_id){ id.start_ns, id.pid, id.exec_id - 1 });
	const struct process *parent = processes_find(processes, record->forked_by);

	memcpy(process->name, record->name, KW_COMM_LEN - 1);
	if (before) {
		continue_program(processes, process, before);
	} else if (parent) {
		descend(processes, process, parent);
		process->has_parents_name = strcmp(process->name, parent->name) == 0;
	}
	HASH_ADD(hh, processes->by_id, id, sizeof(id), process);
	DL_APPEND(processes->running, process);
	return process;
}

/* A process descends from what it was called before, as it does in the kernel side's marks. */
static void rename_process(const struct processes *processes, struct process *process,
			   const char *name)
{
	if (!process->has_parents_name)
		descend(processes, process, process);
	process->has_parents_name = false;
	memcpy(process->name, name, KW_COMM_LEN - 1);
}

static struct process *apply(struct processes *processes, const struct kw_process *record)
{
	struct process *process = processes_find(processes, record->id) ?: add(processes, record);

	if (!is_left_out(process))
		process->counted_ns = MAX(process->counted_ns, record->cpu_ns);
	if (strncmp(process->name, record->name, KW_COMM_LEN - 1) != 0)
		rename_process(processes, process, record->name);
	process->is_chosen = record->is_chosen;
	process->cmdline_is_wanted |= record->cmdline_is_wanted;
	if (record->cmdline_bytes)
		process_set_cmdline(process, cmdline_text(record->cmdline, record->cmdline_bytes,
							  record->cmdline_is_cut));
	if (record->exited) {
		count_cpu_time(processes, process, record->cpu_ns);
		end(processes, process);
	}
	return process;
}

/*
 * A process outside our PID namespace has no pid. An error stops libbpf, which would otherwise go
 * on for as long as the kernel writes.
 */
static int take_record(void *context, void *data, size_t size)
{
	const struct kw_process *record = data;
	struct processes *processes = context;

	if (record->id.pid)
		apply(processes, record);
	return --processes->records_left ? 0 : -EAGAIN;
}

void processes_drain(struct processes *processes)
{
	processes->now_ns = clock_ns(CLOCK_MONOTONIC);
	processes->records_left = bpf_map__max_entries(processes->probes->skel->maps.process_ring) /
				  sizeof(struct kw_process);
	ring_buffer__consume(processes->ring);
}

static struct kw_process *list_once(const struct probes *probes, size_t *count)
{
	FILE *stream = probes_iterate(probes->skel->progs.list_processes);
	struct kw_process *records = NULL, record;

	*count = 0;
	while (stream && fread(&record, sizeof(record), 1, stream))
		*array_push(records, *count) = record;
	if (stream)
		fclose(stream);
	return records;
}

DEFINE_ORDER(oldest_first, struct kw_process, id.start_ns)

/* Parents come before their children. To be freed. */
static struct kw_process *list_all(const struct probes *probes, size_t *count)
{
	bool *targets_grew = &probes->skel->bss->targets_grew;
	struct kw_process *records = NULL;
	int listings = 0;

	do {
		free(records);
		*targets_grew = false;
		records = list_once(probes, count);
	} while (*targets_grew && probes->config.targets.tree && ++listings < MAX_LISTINGS);
	mem_sort(records, *count, sizeof(*records), oldest_first);
	return records;
}

void processes_list(struct processes *processes)
{
	autofree struct kw_process *records = NULL;
	struct process *process, *next;
	size_t count;

	if (!processes)
		return;
	processes_drain(processes);
	DL_FOREACH(processes->running, process)
		process->is_listed = false;
	records = list_all(processes->probes, &count);
	array_for_each(record, records, count)
		apply(processes, record)->is_listed = true;
	DL_FOREACH_SAFE(processes->running, process, next) {
		if (!process->is_listed)
			end(processes, process);
	}
}

struct processes *processes_open(const struct probes *probes, const struct query *query)
{
	struct processes *processes = mem_new(struct processes, .probes = probes, .query = query);

	processes->ring = ring_buffer__new(bpf_map__fd(probes->skel->maps.process_ring),
					   take_record, processes, NULL);
	if (!processes->ring) {
		log_error("cannot map the ring of processes: %s", strerror(errno));
		free(processes);
		return NULL;
	}
	processes->reads_titles = probes->config.processes.cmdlines && machine_proc_is_ours();
	processes_list(processes);
	if (processes->reads_titles)
		titles_read_first(processes);
	return processes;
}

/* A lost exit would leave its process in the table for good. */
void processes_poll(struct processes *processes)
{
	uint64_t lost = 0;

	if (!processes)
		return;
	array_for_each(cpu, processes->probes->cpus, processes->probes->config.cpus)
		lost += kw_once(cpu->ledger.lost[KW_LOSS_PROCESSES]);
	if (lost != processes->lost)
		processes_list(processes);
	processes->lost = lost;
	processes_drain(processes);
	if (processes->reads_titles)
		titles_follow(processes);
}

void processes_describe(struct processes *processes, struct task *task)
{
	struct kw_process_id id = { task->id.process_start_ns, task->id.pid, task->id.exec_id };
	const struct process *process =
		processes && id.pid > 0 ? processes_find(processes, id) : NULL;
	const struct query *query;

	if (processes && id.pid > 0 && !process) {
		processes_drain(processes);
		process = processes_find(processes, id);
	}
	if (!process)
		return;
	query = processes->query;
	task->process = task->process ?: process->name;
	task->ppid = process->ppid;
	task->ancestors = process->ancestors;
	task->cmdline = process->cmdline;
	/* Only descent is not in the row. With keeps_all_tasks, the row will meet another filter.
	 */
	task->chosen = process->is_chosen && !query->keeps_all_tasks &&
		       (query->filter->inherit || query->filter->tree);
}

struct ids processes_chosen(struct processes *processes)
{
	struct ids pids = { 0 };
	struct process *process;

	if (!processes)
		return pids;
	processes_drain(processes);
	DL_FOREACH(processes->running, process) {
		if (process->is_chosen)
			*array_push(pids.ranges, pids.count) =
				(struct id_range){ process->id.pid, process->id.pid };
	}
	return pids;
}

static void process_free(struct process *process)
{
	free(process->ancestors);
	free(process->cmdline);
	free(process);
}

void processes_forget(struct processes *processes, uint64_t ns)
{
	while (processes && processes->ended &&
	       processes->ended->ended_ns + KEPT_AFTER_EXIT_NS < ns) {
		struct process *process = processes->ended;

		DL_DELETE(processes->ended, process);
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is in the table too */
		hash_delete(processes->by_id, process, process_free);
	}
}

uint64_t processes_take_left_out(struct processes *processes)
{
	struct process *process;
	struct timespec used;
	clockid_t clock;
	uint64_t ns;

	if (!processes || processes->query->keeps_all_tasks)
		return 0;
	DL_FOREACH(processes->running, process) {
		if (is_left_out(process) && !clock_getcpuclockid(process->id.pid, &clock) &&
		    !clock_gettime(clock, &used))
			count_cpu_time(processes, process, used.tv_sec * NS_PER_S + used.tv_nsec);
	}
	ns = processes->left_out_ns;
	processes->left_out_ns = 0;
	return ns;
}

void processes_close(struct processes *processes)
{
	if (!processes)
		return;
	titles_close(processes);
	ring_buffer__free(processes->ring);
	hash_free(processes->by_id, process_free);
	free(processes);
}

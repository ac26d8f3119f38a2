/* The tables of CPUs, work and tasks, and how they become a window's rows. */
#include "model/snapshot.h"
#include "perfdata/chain.h"
#include "perfdata/trace.h"

#include <inttypes.h>

struct trace_cpu *trace_cpu(struct trace *trace, uint64_t id)
{
	struct trace_cpu *cpu;

	if (id >= MAX_CPUS || trace->cpus[id])
		return id < MAX_CPUS ? trace->cpus[id] : NULL;
	cpu = trace->cpus[id] = mem_alloc(1, sizeof(*cpu));
	cpu->id = (int)id;
	cpu->traced_until = UINT64_MAX;
	cpu->watched = ids_allow(&trace->query->filter->cpus, cpu->id);
	cpu->now = cpu->ledger.slice_start = cpu->reported[PART_TASK] = trace->window->start_ns;
	cpu->seen_ns = trace->start_ns;
	cpu->timeline = trace->splits_waits ? mem_alloc(1, sizeof(*cpu->timeline)) : NULL;
	trace->cpus_end = MAX(trace->cpus_end, id + 1);
	return cpu;
}

static struct place kernel_place(struct trace *trace, uint64_t address)
{
	struct place place;
	struct frame_resolver resolver = { .places = &place };

	frame_resolver_enter(&resolver, FRAME_KERNEL,
			     spaces_get(&trace->sideband->spaces, KERNEL_PID));
	frame_resolver_add(&resolver, address, false);
	return place;
}

const char *trace_kernel_function(struct trace *trace, uint64_t address)
{
	struct frame frame = place_frame(kernel_place(trace, address));

	return frame_prepare(trace->sideband, &frame, (uint64_t[LOSSES]){ 0 }).name;
}

/* A function with no symbol is named by its offset, so that such functions keep separate rows. */
static void name_function(struct trace *trace, struct trace_work *work)
{
	struct perf_sideband *sideband = trace->sideband;
	struct place place = kernel_place(trace, work->key.subject);
	const char *name = trace_kernel_function(trace, work->key.subject);
	autofree char *offset =
		mem_format("%s+0x%" PRIx64, place.object ? place.object->path : "kernel",
			   place.offset - (place.object ? 0 : sideband->kernel.anchor_at));

	work->unnamed = strcmp(name, ROW_UNKNOWN) == 0;
	work->row.name = names_add(&sideband->names, work->unnamed ? offset : name);
}

static bool is_wanted(const struct trace *trace, enum row_class class)
{
	const struct measured *wanted = &trace->wanted;

	return (wanted->runtime | wanted->latency | wanted->events) & CLASS_BIT(class);
}

struct trace_work *trace_work(struct trace *trace, struct work_key key)
{
	struct trace_work *work = hash_find(trace->work_index, &key, sizeof(key));

	if (work)
		return work;
	work = hash_get(trace->work_index, key, &key, sizeof(key));
	work->row = row_blank(key.class);
	work->index = trace->nr_works;
	work->row.cpu = key.cpu;
	if (key.class != CLASS_WORKQUEUE) {
		work->row.name = key.text;
		work->row.id = (int)(key.subject & INT32_MAX);
	} else if (is_wanted(trace, CLASS_WORKQUEUE) || trace->splits_waits ||
		   trace->times_sleeps) {
		work->row.queue = key.text;
		name_function(trace, work);
	}
	*array_push(trace->works, trace->nr_works) = work;
	return work;
}

void trace_task_identify(struct trace *trace, struct trace_task *task, const struct thread *thread,
			 const char *comm)
{
	struct row *row = &task->row;

	if (!thread && (!comm || strcmp(comm, row->name) == 0))
		return;
	if (thread) {
		row->name = thread->comm;
		thread_describe(thread, &row->task);
		row->task.kernel_thread = thread->process->in_kernel;
	}
	if (comm)
		row->name = names_add(&trace->sideband->names, comm);
	if (row->task.id.pid == row->task.id.tid || !row->task.process)
		row->task.process = row->name;
	if (task->owner) {
		trace->owners[task->owner].name = row->name;
		trace->owners[task->owner].task.process = row->task.process;
	}
}

struct trace_task *trace_find_task(const struct trace *trace, int tid)
{
	return hash_find(trace->tasks, &tid, sizeof(tid));
}

struct trace_task *trace_task(struct trace *trace, int tid)
{
	struct trace_task *task = tid > 0 ? trace_find_task(trace, tid) : NULL;

	if (task || tid <= 0)
		return task;
	task = hash_get(trace->tasks, tid, &tid, sizeof(tid));
	task->row = row_blank(CLASS_TASK);
	task->row.task.id.tid = tid;
	task->row.name = ROW_UNKNOWN;
	trace_task_identify(trace, task,
			    trace->foreign_ids ? NULL : perf_sideband_find(trace->sideband, tid),
			    NULL);
	trace_phase_begin(trace, task);
	return task;
}

struct row trace_task_keys(const struct trace_task *task, int cpu)
{
	struct row row = row_blank(CLASS_TASK);

	row.name = task->row.name;
	row.task = task->row.task;
	row.cpu = cpu;
	return row;
}

/* Resets the series. Returns NULL if it was empty. */
static struct stats *take_stats(struct kw_series *series)
{
	uint64_t buckets[KW_BUCKETS];
	struct stats *stats;

	if (!series->tally.count)
		return NULL;
	stats = mem_new(struct stats, .count = series->tally.count, .total_ns = series->tally.total,
			.self_ns = series->self, .asleep_ns = series->asleep,
			.unhandled = series->unhandled, .max_ns = series->tally.max,
			.max_start_ns = series->tally.max_start);
	for (size_t i = 0; i < KW_BUCKETS; i++)
		buckets[i] = series->buckets[i];
	stats_set_buckets(stats, buckets);
	*series = (struct kw_series){ 0 };
	return stats;
}

void trace_task_emit(struct trace *trace, struct trace_task *task)
{
	struct row row = task->row;

	row.latency = take_stats(&task->waits);
	row.whole_life = row.exited && row.task.id.start_ns >= trace->window->start_ns;
	if (is_wanted(trace, CLASS_TASK) && !trace->query->tasks_by_cpu &&
	    (row.runtime_ns || row.slices || row.latency || row.waiting_ns ||
	     row.wall.lifetime_ns)) {
		snapshot_add_row(trace->window, &row);
		trace_emit_sleeps(trace, task);
		snapshot_compact(trace->window, trace->row_limit, trace->query->filter);
	} else {
		row_release(&row);
	}
	task->row.runtime_ns = task->row.cpu_ns = task->row.slices = 0;
	task->row.waiting_ns = 0;
	task->row.wall = (struct wall_split){ 0 };
}

static void task_free(struct trace_task *task)
{
	free(task->frames);
	free(task->shares);
	rows_release(&task->phase.sleeps);
	free(task);
}

void trace_task_exit(struct trace *trace, struct trace_task *task)
{
	task->row.exited = true;
	trace_task_emit(trace, task);
	if (task->owner)
		trace->owners[task->owner].exited = true;
	hash_delete(trace->tasks, task, task_free);
}

static void emit_work(struct trace *trace, struct trace_work *work)
{
	struct row row = work->row;

	work->row.cpu_ns = 0;
	row.runtime = take_stats(&work->runtimes);
	row.latency = take_stats(&work->latencies);
	if (row.runtime && row.class == CLASS_WORKQUEUE)
		row.runtime->self_absent = !(trace->available.runtime & TASKS);
	else if (row.runtime)
		row.cpu_ns = row.runtime->self_ns;
	if (!row.name || !trace->cpus[row.cpu]->watched ||
	    (!row.runtime && !row.latency && !row.cpu_ns)) {
		row_release(&row);
		return;
	}
	trace->window->lost[LOSS_KERNEL_SYMBOLS] += work->unnamed;
	snapshot_add_row(trace->window, &row);
}

bool trace_wait_is_open(const struct trace *trace, const struct trace_task *task)
{
	return task->wait_start && trace_is_complete_since(trace, task->wait_start) &&
	       task->wait_cause != WAIT_WOKEN_ON_CPU &&
	       !measured_is_missing(&trace->available, MISSING_OTHER_CPUS);
}

static void emit_waiting(struct trace *trace, struct trace_task *task)
{
	uint64_t since = task->wait_start, end = trace->window->end_ns;

	if ((trace->wanted.latency & TASKS) && trace_wait_is_open(trace, task) &&
	    since + LONG_WAIT_NS < end)
		task->row.waiting_ns = end - since;
	trace_task_emit(trace, task);
}

/* Totals count such a CPU as idle, which would contradict a timeline's next slice. */
static bool is_unseen(const struct trace *trace, const struct trace_cpu *cpu)
{
	return cpu->untraced || ((trace->available.runtime & TASKS) && !cpu->current_known);
}

static void emit_cpu(struct trace *trace, struct trace_cpu *cpu)
{
	static const enum loss losses[] = { [KW_LOSS_SWITCH] = LOSS_SWITCH,
					    [KW_LOSS_UNPAIRED] = LOSS_UNPAIRED,
					    [KW_LOSS_NEGATIVE] = LOSS_NEGATIVE,
					    [KW_LOSS_EARLY_WORK] = LOSS_EARLY_WORK };
	struct snapshot *window = trace->window;
	struct cpu_time *time = snapshot_cpu(window, NULL, cpu->id);
	struct kw_instant now = trace_instant(cpu);
	uint64_t totals[CPU_PARTS] = { [PART_IRQ] = now.wall - now.irq_free,
				       [PART_SOFTIRQ] =
					       stopwatch_read(cpu->ledger.softirq, now.irq_free),
				       [PART_IDLE] = cpu->idle_ns };
	struct row waits = row_blank(CLASS_TASK);

	totals[PART_TASK] = window->end_ns - totals[PART_IRQ] - totals[PART_SOFTIRQ] - cpu->idle_ns;
	cpu_time_split(totals, cpu->reported, time->parts);
	if (trace->query->timeline && is_unseen(trace, cpu))
		memset(time->parts, 0, sizeof(time->parts));
	for (size_t i = 0; i < ARRAY_SIZE(losses); i++) {
		window->lost[losses[i]] += cpu->ledger.lost[i];
		cpu->ledger.lost[i] = 0;
	}
	window->lost[LOSS_UNSEEN] += cpu->unseen_ns / NS_PER_MS;
	cpu->unseen_ns %= NS_PER_MS;
	if (trace->query->tasks_by_cpu && (trace->wanted.runtime & TASKS))
		tasks_add_cpu_sum(window, time, NULL);
	waits.cpu = cpu->id;
	waits.latency = take_stats(&cpu->waits);
	if (waits.latency)
		snapshot_add_row(window, &waits);
}

void trace_emit(struct trace *trace)
{
	for (size_t i = 0; i < trace->cpus_end; i++) {
		if (trace->cpus[i])
			trace_charge(trace, trace->cpus[i], trace->window->end_ns);
	}
	trace_cut_phases(trace);
	hash_for_each(task, trace->tasks)
		emit_waiting(trace, task);
	for (size_t i = 0; i < trace->nr_works; i++)
		emit_work(trace, trace->works[i]);
	for (size_t i = 0; i < trace->cpus_end; i++) {
		if (trace->cpus[i] && trace->cpus[i]->watched)
			emit_cpu(trace, trace->cpus[i]);
	}
}

void trace_free(struct trace *trace)
{
	if (!trace)
		return;
	for (size_t i = 0; i < trace->cpus_end; i++) {
		if (trace->cpus[i])
			free(trace->cpus[i]->timeline);
		free(trace->cpus[i]);
	}
	hash_free(trace->tasks, task_free);
	hash_free(trace->work_index, free);
	hash_free(trace->enqueues, free);
	trace_free_clues(trace);
	free(trace->works);
	free(trace->owners);
	events_free(trace->events);
	free(trace);
}

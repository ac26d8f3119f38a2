/*
 * Time slices as trace events, for a timeline. A slice reaches only as far as the CPU's records
 * vouch for it. Where records are missing, a gap lies between two slices.
 */
#include "perfdata/trace.h"

static uint64_t interrupted_ns(const struct trace_cpu *cpu)
{
	return cpu->now - ledger_task_clock(&cpu->ledger, trace_instant(cpu).irq_free);
}

/* A task that has no earlier event has been running since the CPU's previous record. */
void trace_slice_begins(struct trace *trace, struct trace_cpu *cpu, const struct trace_task *task)
{
	bool is_known = task->left_ns || task->phase.state != STATE_UNSEEN;

	cpu->slice_start_ns =
		MAX(cpu->seen_ns, is_known ? trace->sample->time : task->row.task.id.start_ns);
	cpu->slice_interrupted_ns = interrupted_ns(cpu);
}

static void add_slice(struct trace *trace, const struct trace_cpu *cpu, uint64_t end_ns,
		      bool is_open)
{
	uint64_t ns = MAX(end_ns, cpu->slice_start_ns) - cpu->slice_start_ns;
	struct trace_event slice = {
		.row = trace_task_keys(cpu->current, cpu->id),
		.start_ns = cpu->slice_start_ns,
		.end_ns = cpu->slice_start_ns + ns,
		.self_ns = ns - MIN(interrupted_ns(cpu) - cpu->slice_interrupted_ns, ns),
		.state = STATE_RUNNING,
		.is_time_slice = true,
		.is_open = is_open,
	};

	if (ns && trace_wants_event(trace, &slice))
		trace_add_event(trace, &slice);
}

void trace_slice_ends(struct trace *trace, const struct trace_cpu *cpu)
{
	if (trace->query->timeline)
		add_slice(trace, cpu, cpu->seen_ns, false);
}

void trace_mark_gap(struct trace *trace, struct trace_cpu *cpu, uint64_t end_ns, uint64_t count)
{
	struct trace_event gap = { .row = row_blank(CLASS_NONE),
				   .start_ns = cpu->seen_ns,
				   .end_ns = MAX(end_ns, cpu->seen_ns),
				   .lost = count };

	cpu->seen_ns = gap.end_ns;
	gap.row.cpu = cpu->id;
	if (trace->query->timeline && cpu->watched && count)
		trace_add_event(trace, &gap);
}

static void add_open_wait(struct trace *trace, const struct trace_task *task, uint64_t end_ns)
{
	struct trace_event wait = {
		.row = trace_task_keys(task, task->segment_cpu ? task->segment_cpu->id : NO_ID),
		.start_ns = task->wait_start,
		.end_ns = MAX(end_ns, task->wait_start),
		.state = STATE_WAITING,
		.is_open = true,
	};

	if (trace_wants_event(trace, &wait))
		trace_add_event(trace, &wait);
}

void trace_list_open_slices(struct trace *trace, uint64_t time)
{
	if (!trace->query->timeline)
		return;
	hash_for_each(task, trace->tasks) {
		if (task->cpu)
			add_slice(trace, task->cpu, time, true);
		else if (trace_wait_is_open(trace, task))
			add_open_wait(trace, task, time);
	}
}

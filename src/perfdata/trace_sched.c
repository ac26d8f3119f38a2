/* Switches and wakeups: task runtime and waits, by the rules of switch.h and waits.h. */
#include "perfdata/trace.h"

/* In sched_switch's prev_state. A task that was preempted has only a higher bit. */
#define STATE_NOT_RUNNABLE 0xff
#define STATE_DEAD 0x30

void trace_charge(struct trace *trace, struct trace_cpu *cpu, uint64_t now)
{
	struct trace_task *task = cpu->current;
	uint64_t clock, ns;

	cpu->now = MAX(cpu->now, now);
	clock = ledger_task_clock(&cpu->ledger, trace_instant(cpu).irq_free);
	if (!(trace->available.runtime & TASKS) && !cpu->untraced) {
		cpu->ledger.slice_start = clock;
		return;
	}
	ns = ledger_slice_end(&cpu->ledger, clock);
	cpu->unseen_ns += cpu->untraced || !cpu->has_events ? ns : 0;
	if (!task) {
		cpu->idle_ns += ns;
		return;
	}
	task->clock += ns;
	if (!cpu->watched)
		return;
	task->row.runtime_ns += ns;
	if (task->item.frame.start)
		trace->works[task->item.frame.row - 1]->row.cpu_ns += ns;
	else
		task->row.cpu_ns += ns;
}

static void task_leaves(struct trace *trace, struct trace_cpu *cpu)
{
	struct trace_task *task = cpu->current;

	if (!task)
		return;
	trace_slice_ends(trace, cpu);
	cpu->current = NULL;
	task->cpu = NULL;
	task->left_ns = cpu->now;
	task->wait_start = 0;
	trace_phase_leaves(trace, task, cpu);
	if (task->item.frame.start)
		work_frame_sleep(&task->item.frame, cpu->now);
}

void trace_forget_current(struct trace *trace, struct trace_cpu *cpu)
{
	trace_owner_changes(trace, cpu);
	task_leaves(trace, cpu);
	cpu->current_known = false;
}

/* Counts as a loss only if the CPU has another event, since perf stops the CPUs one by one. */
static void lose_switch(struct trace *trace, struct trace_cpu *cpu)
{
	cpu->missed_switch = trace->available.runtime & TASKS;
	trace_forget_current(trace, cpu);
}

/* NULL is the idle task. */
static void task_arrives(struct trace *trace, struct trace_cpu *cpu, struct trace_task *task)
{
	if (task && task->cpu)
		lose_switch(trace, task->cpu);
	cpu->current = task;
	cpu->current_known = true;
	if (!task)
		return;
	task->cpu = cpu;
	trace_slice_begins(trace, cpu, task);
	trace_phase_arrives(trace, task, cpu);
	if (task->item.frame.start)
		work_frame_wake(&task->item.frame, cpu->now);
}

/* The task is charged the time since the CPU's last event, except for time on another CPU. */
void trace_sync_current(struct trace *trace, struct trace_cpu *cpu, int tid)
{
	struct trace_task *task = cpu->current;

	if (cpu->current_known && tid == (task ? task->tid : 0))
		return;
	/* A thread that execs takes its leader's tid, with no switch. */
	if (task && task->row.task.id.pid == tid && !trace_find_task(trace, tid))
		trace_forget_current(trace, cpu);
	else if (cpu->current_known)
		lose_switch(trace, cpu);
	if (cpu->missed_switch) {
		ledger_lose(&cpu->ledger, KW_LOSS_SWITCH);
		trace_mark_gap(trace, cpu, trace->sample->time, 1);
	}
	cpu->missed_switch = false;
	cpu->has_events = true;
	task = trace_task(trace, tid);
	if (task) {
		uint64_t elsewhere_until = task->cpu ? task->cpu->now : task->left_ns;

		trace_charge(trace, cpu, MIN(elsewhere_until, trace->sample->time));
		task->wait_start = 0;
	}
	task_arrives(trace, cpu, task);
}

static void end_wait(struct trace *trace, struct trace_task *task, struct trace_cpu *cpu)
{
	struct trace_event wait = { .start_ns = task->wait_start,
				    .state = STATE_WAITING,
				    .has_latency = true };

	task->wait_start = 0;
	if (!wait.start_ns || !trace_is_complete_since(trace, wait.start_ns) || !cpu->watched ||
	    !((trace->wanted.latency | trace->wanted.events) & TASKS))
		return;
	wait.latency_ns = ledger_duration(&cpu->ledger, (int64_t)(cpu->now - wait.start_ns));
	wait.end_ns = wait.start_ns + wait.latency_ns;
	series_add_wait(trace->query->tasks_by_cpu ? &cpu->waits : &task->waits, wait.start_ns,
			wait.latency_ns, false);
	wait.row = task->row;
	wait.row.runtime_ns = wait.row.cpu_ns = wait.row.slices = 0;
	wait.row.wall = (struct wall_split){ 0 };
	wait.row.cpu = cpu->id;
	trace_wait_ends(trace, task, &wait);
	if (trace_wants_event(trace, &wait)) {
		wait.frames = task->frames;
		wait.depth = task->depth;
		task->frames = NULL;
		task->depth = 0;
		trace_add_event(trace, &wait);
	} else {
		event_release(&wait);
	}
}

/* On PREEMPT_RT a task can leave the CPU inside a softirq. */
static void park_softirq(const struct trace_record *event, struct trace_task *task)
{
	struct trace_cpu *cpu = event->cpu;

	if (task && cpu->ledger.softirq < 0 && cpu->softirq_ended)
		ledger_softirq_pause(&cpu->ledger, event->now, &task->parked);
	ledger_drop_stale_softirq(&cpu->ledger);
}

/*
 * sched_waking can fire while a task is on its way off the CPU, and then no other wakeup follows.
 * It also fires for a task that keeps running and sleeps later. In that case the next wakeup
 * restarts the wait.
 */
static void switch_out(struct trace *trace, const struct trace_record *event,
		       struct trace_task *task)
{
	bool runnable = !(event->value & STATE_NOT_RUNNABLE);
	uint8_t asleep = task->woken_while_running ? STATE_UNSEEN : STATE_ASLEEP;

	trace_phase_switched_out(trace, task, event, runnable ? STATE_WAITING : asleep);
	if (event->value & STATE_DEAD) {
		trace_task_exit(trace, task);
		return;
	}
	if (runnable || task->woken_while_running)
		trace_wait_begins(trace, task, event->cpu, event->now.wall,
				  runnable ? WAIT_PREEMPTED : WAIT_WOKEN_ON_CPU);
	task->woken_while_running = false;
	if (trace->wanted.events & TASKS) {
		free(task->frames);
		task->frames = trace_chain(trace, &task->depth);
	}
}

static void switch_in(struct trace *trace, const struct trace_record *event,
		      struct trace_task *task)
{
	struct trace_cpu *cpu = event->cpu;
	struct kw_softirq_frame *parked = &task->parked;

	task->row.slices += cpu->watched;
	end_wait(trace, task, cpu);
	if (parked->start >= MAX(trace->gap_ns, 1) && parked->start <= cpu->now)
		ledger_softirq_resume(&cpu->ledger, event->now, parked);
	parked->start = 0;
}

void trace_switch(struct trace *trace, const struct trace_record *event)
{
	struct trace_cpu *cpu = event->cpu;
	struct trace_task *task = cpu->current;

	trace_owner_changes(trace, cpu);
	park_softirq(event, task);
	trace_charge(trace, cpu, cpu->now);
	if (task)
		trace_task_identify(trace, task, NULL, event->name);
	task_leaves(trace, cpu);
	if (task)
		switch_out(trace, event, task);
	task = trace_task(trace, event->next);
	if (task)
		trace_task_identify(trace, task, NULL, event->next_name);
	task_arrives(trace, cpu, task);
	if (task)
		switch_in(trace, event, task);
}

/*
 * A task that was preempted on its way to sleep is waiting already. Any other task that is woken
 * has slept, so an open wait is stale and starts again, as in slot_to_wake().
 */
void trace_wakeup(struct trace *trace, const struct trace_record *event)
{
	struct trace_task *task = trace_task(trace, (int)event->subject);

	if (!task)
		return;
	trace_task_identify(trace, task, NULL, event->name);
	trace_phase_woken(trace, task, event);
	if (task->cpu)
		task->woken_while_running = event->point->role == ROLE_WAKING;
	else if (!task->wait_start || task->wait_cause != WAIT_PREEMPTED ||
		 task->wait_start < trace->gap_ns)
		trace_wait_begins(trace, task,
				  event->value < MAX_CPUS ? trace->cpus[event->value] : NULL,
				  event->now.wall, WAIT_WOKEN);
}

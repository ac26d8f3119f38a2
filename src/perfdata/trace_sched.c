/* Switches and wakeups: the task level of the ledger and how long tasks wait, as in switch.h. */
#include "perfdata/trace.h"

/* In sched_switch's prev_state. A task that was preempted has only a higher bit. */
#define STATE_NOT_RUNNABLE 0xff
#define STATE_DEAD 0x30

void trace_charge(struct trace *trace, struct trace_cpu *cpu, uint64_t now)
{
	struct account *account = cpu->current;
	uint64_t clock, ns;

	cpu->now = MAX(cpu->now, now);
	clock = ledger_task_clock(&cpu->ledger, trace_instant(cpu).irq_free);
	if (!(trace->held.runtime & TASKS) && !cpu->dark) {
		cpu->ledger.slice_start = clock;
		return;
	}
	ns = ledger_slice_end(&cpu->ledger, clock);
	cpu->unseen_ns += cpu->dark || !cpu->heard ? ns : 0;
	if (!account) {
		cpu->idle_ns += ns;
		return;
	}
	account->clock += ns;
	if (!cpu->watched)
		return;
	account->row.runtime_ns += ns;
	if (account->item.frame.start)
		trace->works[account->item.frame.row - 1]->row.cpu_ns += ns;
	else
		account->row.cpu_ns += ns;
}

static void leave(struct trace_cpu *cpu)
{
	struct account *account = cpu->current;

	cpu->current = NULL;
	if (!account)
		return;
	account->cpu = NULL;
	account->left_ns = cpu->now;
	account->wait_start = 0;
	if (account->item.frame.start)
		work_frame_sleep(&account->item.frame, cpu->now);
}

void trace_vacate(struct trace *trace, struct trace_cpu *cpu)
{
	blame_owner_changes(trace, cpu);
	leave(cpu);
	cpu->known = false;
}

/* It is a loss only if the CPU is heard of again: perf ends by turning the CPUs off one by one. */
static void lose_switch(struct trace *trace, struct trace_cpu *cpu)
{
	cpu->missed_switch = trace->held.runtime & TASKS;
	trace_vacate(trace, cpu);
}

/* NULL is the idle task. */
static void arrive(struct trace *trace, struct trace_cpu *cpu, struct account *account)
{
	if (account && account->cpu)
		lose_switch(trace, account->cpu);
	cpu->current = account;
	cpu->known = true;
	if (!account)
		return;
	account->cpu = cpu;
	if (account->item.frame.start)
		work_frame_wake(&account->item.frame, cpu->now);
}

/* The task is charged the time since the CPU's last event, except for time on another CPU. */
void trace_confirm(struct trace *trace, struct trace_cpu *cpu, int tid)
{
	struct account *account = cpu->current;

	if (cpu->known && tid == (account ? account->tid : 0))
		return;
	/* A thread that execs takes its leader's tid, with no switch. */
	if (account && account->row.task.id.pid == tid && !trace_find_account(trace, tid))
		trace_vacate(trace, cpu);
	else if (cpu->known)
		lose_switch(trace, cpu);
	if (cpu->missed_switch)
		ledger_lose(&cpu->ledger, KW_LOSS_SWITCH);
	cpu->missed_switch = false;
	cpu->heard = true;
	account = trace_account(trace, tid);
	if (account) {
		uint64_t elsewhere_until = account->cpu ? account->cpu->now : account->left_ns;

		trace_charge(trace, cpu, MIN(elsewhere_until, trace->sample->time));
		account->wait_start = 0;
	}
	arrive(trace, cpu, account);
}

static void begin_wait(struct trace *trace, struct account *account, struct trace_cpu *cpu,
		       uint64_t now, enum wait_cause cause)
{
	account->wait_start = now;
	account->wait_cause = cause;
	blame_wait_begins(trace, account, cpu, now);
}

static void end_wait(struct trace *trace, struct account *account, struct trace_cpu *cpu)
{
	struct trace_event wait = { .start_ns = account->wait_start, .has_latency = true };

	account->wait_start = 0;
	if (!wait.start_ns || !trace_is_whole_since(trace, wait.start_ns) || !cpu->watched ||
	    !((trace->wanted.latency | trace->wanted.events) & TASKS))
		return;
	wait.latency_ns = ledger_duration(&cpu->ledger, (int64_t)(cpu->now - wait.start_ns));
	wait.end_ns = wait.start_ns + wait.latency_ns;
	series_add_wait(trace->query->tasks_by_cpu ? &cpu->waits : &account->waits, wait.start_ns,
			wait.latency_ns, false);
	wait.row = account->row;
	wait.row.runtime_ns = wait.row.cpu_ns = wait.row.slices = 0;
	wait.row.cpu = cpu->id;
	blame_wait_ends(trace, account, &wait);
	if (trace_wants_event(trace, &wait)) {
		wait.frames = account->frames;
		wait.depth = account->depth;
		account->frames = NULL;
		account->depth = 0;
		trace_add_event(trace, &wait);
	} else {
		event_release(&wait);
	}
}

/* On PREEMPT_RT a task can leave the CPU inside a softirq. */
static void park_softirq(const struct trace_record *event, struct account *account)
{
	struct trace_cpu *cpu = event->cpu;

	if (account && cpu->ledger.softirq < 0 && cpu->softirq_ended)
		ledger_softirq_pause(&cpu->ledger, event->now, &account->parked);
	ledger_drop_stale_softirq(&cpu->ledger);
}

/*
 * sched_waking can come while a task is on its way off the CPU, and then no other wakeup follows.
 * It also comes for a task that just runs on, and then the next one shows that it slept.
 */
static void switch_out(struct trace *trace, const struct trace_record *event,
		       struct account *account)
{
	bool runnable = !(event->value & STATE_NOT_RUNNABLE);

	account_identify(trace, account, NULL, event->name);
	if (event->value & STATE_DEAD) {
		account->row.exited = true;
		account_emit(trace, account);
		account_free(trace, account);
		return;
	}
	if (runnable || account->woken_while_running)
		begin_wait(trace, account, event->cpu, event->now.wall,
			   runnable ? WAIT_PREEMPTED : WAIT_WOKEN_ON_CPU);
	account->woken_while_running = false;
	if (trace->wanted.events & TASKS) {
		free(account->frames);
		account->frames = trace_chain(trace, &account->depth);
	}
}

static void switch_in(struct trace *trace, const struct trace_record *event,
		      struct account *account)
{
	struct trace_cpu *cpu = event->cpu;
	struct kw_softirq_frame *parked = &account->parked;

	account_identify(trace, account, NULL, event->next_name);
	account->row.slices += cpu->watched;
	end_wait(trace, account, cpu);
	if (parked->start >= MAX(trace->gap_ns, 1) && parked->start <= cpu->now)
		ledger_softirq_resume(&cpu->ledger, event->now, parked);
	parked->start = 0;
}

void trace_switch(struct trace *trace, const struct trace_record *event)
{
	struct trace_cpu *cpu = event->cpu;
	struct account *account = cpu->current;

	blame_owner_changes(trace, cpu);
	park_softirq(event, account);
	trace_charge(trace, cpu, cpu->now);
	leave(cpu);
	if (account)
		switch_out(trace, event, account);
	account = trace_account(trace, event->next);
	arrive(trace, cpu, account);
	if (account)
		switch_in(trace, event, account);
}

/*
 * A task that was preempted on its way to sleep is waiting already. Any other task that is woken
 * has slept, so an open wait is stale and starts again, as in slot_to_wake().
 */
void trace_wakeup(struct trace *trace, const struct trace_record *event)
{
	struct account *account = trace_account(trace, (int)event->subject);

	if (!account)
		return;
	account_identify(trace, account, NULL, event->name);
	if (account->cpu)
		account->woken_while_running = event->point->role == ROLE_WAKING;
	else if (!account->wait_start || account->wait_cause != WAIT_PREEMPTED ||
		 account->wait_start < trace->gap_ns)
		begin_wait(trace, account,
			   event->value < MAX_CPUS ? trace->cpus[event->value] : NULL,
			   event->now.wall, WAIT_WOKEN);
}

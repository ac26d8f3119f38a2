/* Splits each task's wall time into running, waiting and asleep, by the rules of phases.h. */
#include "data/sleeps/kind.h"
#include "data/sleeps/sleeps.h"
#include "perfdata/trace.h"

void trace_phase_begin(struct trace *trace, struct trace_task *task)
{
	uint64_t start_ns = MAX(trace->window->start_ns, task->row.task.id.start_ns);

	task->phase = (struct trace_phase){
		.state = STATE_UNSEEN, .start_ns = start_ns, .counted_ns = start_ns, .cpu = NO_ID
	};
	if (trace->query->timeline)
		task->phase.start_ns = MAX(trace->start_ns, task->row.task.id.start_ns);
}

static bool is_watched(const struct trace *trace, int cpu)
{
	return cpu == NO_ID ? !trace->query->filter->cpus.count : trace->cpus[cpu]->watched;
}

/* Adds the time since the last call to the task's lifetime, and returns it. */
static uint64_t advance(struct trace_task *task, uint64_t now)
{
	uint64_t ns = MAX(now, task->phase.counted_ns) - task->phase.counted_ns;

	task->phase.counted_ns += ns;
	task->row.wall.lifetime_ns += ns;
	return ns;
}

static void count_running(struct trace_task *task, const struct trace_cpu *cpu)
{
	uint64_t ns = advance(task, cpu->now), own_ns = task->clock - task->phase.clock;

	task->phase.clock = task->clock;
	if (cpu->watched)
		task->row.wall.interrupted_ns += ns - MIN(own_ns, ns);
}

static void enter(struct trace_phase *phase, uint8_t state)
{
	phase->state = state;
	phase->start_ns = phase->counted_ns;
}

static struct sleep classified(const struct trace_task *task, struct sleep sleep,
			       unsigned int facts)
{
	facts |= task->phase.facts | (task->row.task.kernel_thread ? FACT_KERNEL_THREAD : 0);
	sleep.call = task->phase.call;
	sleep.open = sleep.waker_class == CLASS_NONE;
	sleep_classify(&sleep, task->row.name, facts);
	return sleep;
}

static void count_sleep(struct trace *trace, struct trace_task *task, struct sleep sleep,
			uint64_t now)
{
	struct trace_phase *phase = &task->phase;
	uint64_t from_ns = phase->counted_ns, ns = advance(task, now);
	struct row row = row_blank(CLASS_TASK);

	if (!trace->wanted.sleeps || !is_watched(trace, phase->cpu))
		return;
	row.sleep = sleep;
	row.sleep.continued = phase->start_ns < from_ns || from_ns == trace->start_ns;
	row.latency = sleep_stats(from_ns, ns);
	task->row.wall.asleep_ns += ns;
	rows_add(&phase->sleeps, &row);
	if (phase->sleeps.count >= phase->sleeps.coalesce_at) {
		rows_coalesce_table(&phase->sleeps);
		phase->sleeps.coalesce_at = 2 * phase->sleeps.count + 1;
	}
}

static void add_event(struct trace *trace, const struct trace_task *task, struct trace_event event,
		      struct sleep sleep)
{
	event.row = trace_task_keys(task, task->phase.cpu);
	event.row.sleep = sleep;
	if (!is_watched(trace, event.row.cpu) || !trace_wants_event(trace, &event))
		return;
	if (event.state == STATE_RUNNING) {
		event.frames = trace_chain(trace, &event.depth);
	} else if (task->depth) {
		event.depth = task->depth;
		event.frames = mem_dup(task->frames, task->depth * sizeof(*task->frames));
	}
	trace_add_event(trace, &event);
}

static void add_sleep_event(struct trace *trace, const struct trace_task *task, struct sleep sleep,
			    uint64_t now)
{
	struct trace_event event = { .start_ns = task->phase.start_ns,
				     .end_ns = MAX(now, task->phase.start_ns),
				     .state = STATE_ASLEEP };

	if (trace->query->timeline && !sleep.open) {
		event.has_waker_cpu = true;
		event.waker_cpu = (int)trace->sample->cpu;
	}
	add_event(trace, task, event, sleep);
}

static void end_sleep(struct trace *trace, struct trace_task *task, struct sleep sleep,
		      uint64_t now)
{
	count_sleep(trace, task, sleep, now);
	add_sleep_event(trace, task, sleep, now);
	task->phase.run_start_ns = 0;
	enter(&task->phase, STATE_WAITING);
}

static void end_sleep_without_wakeup(struct trace *trace, struct trace_task *task, uint64_t now)
{
	struct sleep sleep = NO_SLEEP;

	sleep.waker_class = CLASS_UNKNOWN;
	sleep.waker = ROW_UNKNOWN;
	trace->window->lost[LOSS_WAKEUPS]++;
	end_sleep(trace, task, classified(task, sleep, 0), now);
}

void trace_phase_arrives(struct trace *trace, struct trace_task *task, const struct trace_cpu *cpu)
{
	struct trace_phase *phase = &task->phase;
	uint64_t waited_ns;

	if (!trace->times_sleeps)
		return;
	if (phase->state == STATE_RUNNING)
		count_running(task, cpu);
	if (phase->state == STATE_ASLEEP)
		end_sleep_without_wakeup(trace, task, cpu->now);
	waited_ns = advance(task, cpu->now);
	task->row.wall.wait_ns += cpu->watched ? waited_ns : 0;
	if (!phase->run_start_ns) {
		phase->run_start_ns = cpu->now;
		phase->run_clock = task->clock;
	}
	enter(phase, STATE_RUNNING);
}

void trace_phase_leaves(struct trace *trace, struct trace_task *task, const struct trace_cpu *cpu)
{
	if (!trace->times_sleeps)
		return;
	count_running(task, cpu);
	task->phase.cpu = cpu->id;
	task->phase.call = NULL;
	task->phase.facts = 0;
	enter(&task->phase, STATE_UNSEEN);
}

void trace_phase_switched_out(struct trace *trace, struct trace_task *task,
			      const struct trace_record *event, uint8_t state)
{
	struct trace_phase *phase = &task->phase;
	struct trace_event run = { .start_ns = phase->run_start_ns,
				   .end_ns = MAX(event->cpu->now, phase->run_start_ns),
				   .self_ns = task->clock - phase->run_clock,
				   .state = STATE_RUNNING };

	if (!trace->times_sleeps)
		return;
	phase->state = state;
	if (state == STATE_WAITING)
		return;
	if (!trace->query->timeline)
		add_event(trace, task, run, NO_SLEEP);
	phase->run_start_ns = 0;
	trace_read_sleeper(trace, event, phase);
}

void trace_phase_woken(struct trace *trace, struct trace_task *task,
		       const struct trace_record *event)
{
	struct trace_phase *phase = &task->phase;
	struct sleep sleep = NO_SLEEP;
	unsigned int facts;

	if (!trace->times_sleeps || phase->state == STATE_RUNNING || phase->state == STATE_WAITING)
		return;
	if (event->point->role == ROLE_WAKEUP_NEW) {
		phase->counted_ns = MAX(phase->counted_ns, event->now.wall);
		enter(phase, STATE_WAITING);
		return;
	}
	facts = trace_read_waker(trace, event, &sleep);
	end_sleep(trace, task, classified(task, sleep, facts), event->now.wall);
}

/* perf lists the threads that existed when it began. One that has no event slept throughout. */
static void add_silent_threads(struct trace *trace)
{
	if (trace->has_all_threads || trace->foreign_ids)
		return;
	trace->has_all_threads = true;
	hash_for_each(thread, trace->sideband->threads) {
		if (!thread->exited && !thread->id.start_ns)
			trace_task(trace, thread->id.tid);
	}
}

static bool is_asleep(const struct trace_task *task)
{
	return task->phase.state == STATE_ASLEEP || task->phase.state == STATE_UNSEEN;
}

void trace_cut_phases(struct trace *trace)
{
	uint64_t end_ns = trace->window->end_ns;

	if (!trace->times_sleeps)
		return;
	add_silent_threads(trace);
	if (!trace->wanted.sleeps)
		return;
	hash_for_each(task, trace->tasks) {
		if (is_asleep(task))
			count_sleep(trace, task, classified(task, NO_SLEEP, 0), end_ns);
		else if (task->cpu)
			count_running(task, task->cpu);
		else if (trace->query->filter->cpus.count)
			advance(task, end_ns);
		else
			task->row.wall.wait_ns += advance(task, end_ns);
	}
}

void trace_list_open_sleeps(struct trace *trace, uint64_t time)
{
	if (!(trace->wanted.states & STATE(ASLEEP)))
		return;
	add_silent_threads(trace);
	hash_for_each(task, trace->tasks) {
		if (is_asleep(task))
			add_sleep_event(trace, task, classified(task, NO_SLEEP, 0), time);
	}
}

void trace_emit_sleeps(struct trace *trace, struct trace_task *task)
{
	for_each_row(row, &task->phase.sleeps) {
		row->name = task->row.name;
		row->task = task->row.task;
		row->exited = task->row.exited;
		rows_add(sleep_rows(trace->window), row);
		row->latency = NULL;
	}
	rows_release(&task->phase.sleeps);
	task->phase.sleeps = (struct rows){ 0 };
}

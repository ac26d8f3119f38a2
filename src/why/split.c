#include "why/split.h"

#include "data/work/work.h"
#include "util/text.h"
#include "why/judge.h"

typedef bool (*stack_test)(const struct stack *stack, const struct activity *whole);

static void add(struct activity activity)
{
	struct activities *list = &activity.thread->activities;

	if (activity.ns)
		*array_push(list->at, list->count) = activity;
}

static void set_stack(const struct analysis *analysis, struct activity *activity,
		      const struct stack *stack)
{
	activity->stack = stack;
	activity->place =
		path_from_place(&analysis->frames, path_of_task(&analysis->frames, stack));
}

static uint64_t weight_of(const struct analysis *analysis, const struct activity *whole,
			  stack_test matches)
{
	uint64_t weight = 0;

	for (size_t i = 0; i < whole->thread->nr_stacks; i++) {
		if (matches(whole->thread->stacks[i], whole))
			weight += stack_weight(analysis->frames.profile, whole->thread->stacks[i]);
	}
	return weight;
}

/* Divides `whole` among the stacks that match. What they lack of `min_weight` gets no stack. */
static void divide(const struct analysis *analysis, struct activity whole, stack_test matches,
		   uint64_t min_weight, void (*judge)(const struct analysis *, struct activity *))
{
	double total = (double)MAX(MAX(weight_of(analysis, &whole, matches), min_weight), 1);
	uint64_t weight = 0, given = 0;

	for (size_t i = 0; i <= whole.thread->nr_stacks; i++) {
		const struct stack *stack =
			i < whole.thread->nr_stacks ? whole.thread->stacks[i] : NULL;
		struct activity part = whole;

		if (stack && !matches(stack, &whole))
			continue;
		weight += stack ? stack_weight(analysis->frames.profile, stack) : 0;
		part.ns =
			stack ? MIN((uint64_t)((double)weight / total * (double)whole.ns), whole.ns)
			      : whole.ns;
		part.ns -= given;
		given += part.ns;
		part.share_of_sleeps = (double)part.ns / (double)MAX(whole.ns, 1);
		set_stack(analysis, &part, stack);
		judge(analysis, &part);
		add(part);
	}
}

static bool is_running(const struct stack *stack, const struct activity *unused)
{
	return stack->state == STATE_RUNNING && !is_interrupt_class(stack->class);
}

static bool is_interrupted(const struct stack *stack, const struct activity *unused)
{
	return stack->state == STATE_RUNNING && is_interrupt_class(stack->class);
}

static bool has_hint(const struct analysis *analysis, const struct stack *stack, enum hint hint)
{
	return path_hints(&analysis->frames, path_of_task(&analysis->frames, stack)) & hint;
}

static void judge_running(const struct analysis *analysis, struct activity *activity)
{
	if (has_hint(analysis, activity->stack, HINT_RECLAIM))
		activity->kind = CAUSE_MEMORY;
}

const struct row *busiest_handler(const struct snapshot *snapshot, const char *name, int cpu)
{
	const struct row *busiest = NULL;

	for_each_row(row, snapshot_work(snapshot)) {
		if (is_interrupt_class(row->class) && (!name || !text_compare(name, row->name)) &&
		    (cpu == NO_ID || row->cpu == NO_ID || cpu == row->cpu) &&
		    (!busiest || row->cpu_ns > busiest->cpu_ns))
			busiest = row;
	}
	return busiest;
}

/* A packet that a task sends over loopback is received in its own system call. */
static void judge_interrupted(const struct analysis *analysis, struct activity *activity)
{
	const struct stack *stack = activity->stack;

	if (has_hint(analysis, stack, HINT_OWN_SOFTIRQ))
		activity->kind = CAUSE_CPU;
	else if (activity->ns)
		activity->culprit =
			busiest_handler(analysis->snapshot, stack ? stack_owner(stack) : NULL,
					stack ? stack->cpu : NO_ID);
}

static const struct stack *heaviest_stack(const struct analysis *analysis,
					  const struct thread *thread, enum task_state state)
{
	const struct profile *profile = analysis->frames.profile;
	const struct stack *heaviest = NULL;

	for (size_t i = 0; i < thread->nr_stacks; i++) {
		const struct stack *stack = thread->stacks[i];

		if (stack->state == state &&
		    (!heaviest || stack_weight(profile, stack) > stack_weight(profile, heaviest)))
			heaviest = stack;
	}
	return heaviest;
}

/* A culprit in a crowd has lost its id. */
static bool is_own(const struct analysis *analysis, const struct thread *thread,
		   const struct row *culprit)
{
	const struct thread *other =
		thread_find(analysis, thread->row->host, culprit->task.id.tid, culprit->name);

	if (!analysis->has_target || culprit->class != CLASS_TASK)
		return false;
	if (!other)
		return !task_has_id(&culprit->task) &&
		       !text_compare(culprit->name, thread->row->name);
	return thread->is_target ? other->is_target
				 : other->row->task.id.pid == thread->row->task.id.pid;
}

static enum cause_kind kind_of_wait(const struct analysis *analysis, const struct thread *thread,
				    const struct row *culprit)
{
	if (culprit->class == CLASS_THROTTLED)
		return CAUSE_THROTTLED;
	if (is_interrupt_class(culprit->class))
		return CAUSE_INTERRUPTS;
	return is_own(analysis, thread, culprit) ? CAUSE_CPU : CAUSE_RUNQUEUE;
}

/* Where switches were lost, the split of wall time may take a sleep for a wait, which has no
 * latency. */
uint64_t thread_wait_ns(const struct analysis *analysis, const struct thread *thread)
{
	const struct snapshot *snapshot = analysis->snapshot;
	const struct row *row = thread->row;

	if (!snapshot->measured.sleeps)
		return row_wait_ns(row);
	if (snapshot->lost[LOSS_SWITCH] && (snapshot->measured.latency & CLASS_BIT(CLASS_TASK)))
		return MIN(row->wall.wait_ns, row_wait_ns(row) + LONG_WAIT_NS);
	return row->wall.wait_ns;
}

/* Waits that were too short to split are left with no culprit. */
static void add_waits(const struct analysis *analysis, struct thread *thread)
{
	const struct victim *victim = thread->victim;
	struct activity wait = { thread, .part = BUDGET_WAITING };
	uint64_t left = thread_wait_ns(analysis, thread);

	set_stack(analysis, &wait,
		  heaviest_stack(analysis, thread, STATE_WAITING)
			  ?: heaviest_stack(analysis, thread, STATE_RUNNING));
	for (size_t i = 0; victim && i < victim->nr_culprits; i++) {
		struct activity part = wait;

		part.culprit = &victim->culprits[i];
		part.kind = kind_of_wait(analysis, thread, part.culprit);
		part.ns = MIN(row_wait_ns(part.culprit), left);
		if (part.kind == CAUSE_CPU)
			set_stack(analysis, &part, NULL);
		left -= part.ns;
		add(part);
	}
	wait.kind = CAUSE_RUNQUEUE;
	wait.ns = left;
	add(wait);
}

static bool is_internal(const struct analysis *analysis, const struct row *sleep)
{
	const struct thread *waker = thread_of_waker(analysis, sleep);

	return waker && waker->is_target;
}

/* Sleeps that are equal by this have the same stacks. */
static int compare_sleeps(const void *left, const void *right, void *analysis)
{
	const struct row *left_row = *(const struct row *const *)left;
	const struct row *right_row = *(const struct row *const *)right;
	const struct sleep *a = &left_row->sleep, *b = &right_row->sleep;
	int order = text_compare(a->call, b->call) ?: COMPARE(a->kind, b->kind);

	order = order ?: COMPARE(a->resource, b->resource) ?: COMPARE(a->open, b->open);
	order = order ?: COMPARE(a->idle, b->idle);
	return order ?: COMPARE(is_internal(analysis, left_row), is_internal(analysis, right_row));
}

static bool is_same_sleep(const struct stack *stack, const struct activity *whole)
{
	const struct sleep *sleep = &whole->sleeps[0]->sleep;

	return stack->state == STATE_ASLEEP && !text_compare(stack->call, sleep->call) &&
	       stack->kind == (sleep->open ? SLEEP_NONE : sleep->kind) &&
	       (sleep->open || stack->resource == sleep->resource);
}

/* A sleep that spans windows has most of its weight under the stack that it had while open. */
static bool is_same_or_open_sleep(const struct stack *stack, const struct activity *whole)
{
	return is_same_sleep(stack, whole) ||
	       (stack->state == STATE_ASLEEP && stack->kind == SLEEP_NONE &&
		!text_compare(stack->call, whole->sleeps[0]->sleep.call));
}

static void add_sleeps(const struct analysis *analysis, struct thread *thread)
{
	if (thread->nr_sleeps)
		qsort_r(thread->sleeps, thread->nr_sleeps, sizeof(struct row *), compare_sleeps,
			(void *)analysis);
	for (size_t end = 0; end < thread->nr_sleeps;) {
		struct activity whole = { thread, .sleeps = &thread->sleeps[end],
					  .is_internal =
						  is_internal(analysis, thread->sleeps[end]) };

		for (; end < thread->nr_sleeps &&
		       !compare_sleeps(whole.sleeps, &thread->sleeps[end], (void *)analysis);
		     end++, whole.nr_sleeps++)
			whole.ns += row_wait_ns(thread->sleeps[end]);
		divide(analysis, whole,
		       2 * weight_of(analysis, &whole, is_same_sleep) < whole.ns
			       ? is_same_or_open_sleep
			       : is_same_sleep,
		       0, judge_sleep);
	}
}

const struct activities *thread_activities(const struct analysis *analysis, struct thread *thread)
{
	const struct row *row = thread->row;
	bool is_timed = analysis->frames.profile &&
			perf_event_is_clock(analysis->frames.profile->events.at);
	struct activity stolen = { thread, row->stolen_ns, CAUSE_STEAL, .part = BUDGET_STOLEN };

	if (thread->is_split)
		return &thread->activities;
	thread->is_split = true;
	divide(analysis,
	       (struct activity){ thread, row->runtime_ns, CAUSE_CPU, .part = BUDGET_RUNNING },
	       is_running, 0, judge_running);
	/* No clock's sample falls in a hard IRQ, so that time is what the samples leave. */
	divide(analysis,
	       (struct activity){ thread, row->wall.interrupted_ns, CAUSE_INTERRUPTS,
				  .part = BUDGET_INTERRUPTED },
	       is_interrupted, is_timed ? row->wall.interrupted_ns : 0, judge_interrupted);
	set_stack(analysis, &stolen, heaviest_stack(analysis, thread, STATE_RUNNING));
	add(stolen);
	add_waits(analysis, thread);
	add_sleeps(analysis, thread);
	return &thread->activities;
}

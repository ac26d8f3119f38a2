#include "why/why.h"

#include "data/sleeps/calls.h"
#include "util/text.h"
#include "why/cause.h"
#include "why/elapsed.h"
#include "why/handoffs.h"
#include "why/judge.h"
#include "why/rules.h"
#include "why/split.h"
#include "why/subjects.h"
#include "why/thresholds.h"

/* The other kinds can hide in idle time, so their absence proves nothing. */
#define KINDS_TO_RULE_OUT                                                                          \
	(CAUSE_BIT(CAUSE_RUNQUEUE) | CAUSE_BIT(CAUSE_THROTTLED) | CAUSE_BIT(CAUSE_STEAL) |         \
	 CAUSE_BIT(CAUSE_INTERRUPTS) | CAUSE_BIT(CAUSE_DISK) | CAUSE_BIT(CAUSE_FAULT) |            \
	 CAUSE_BIT(CAUSE_MEMORY))
#define KINDS_OF_SLEEP (CAUSE_BIT(CAUSE_KINDS) - CAUSE_BIT(CAUSE_LOCK))

DEFINE_ORDER(by_pid, struct task_id, pid)

static void count_targets(const struct analysis *analysis, const struct filter *target,
			  struct why *why)
{
	autofree struct task_id *ids = NULL;
	struct filter alone = *target;
	const char *program = NULL;

	alone.tree = false;
	for_each_thread(thread, analysis)
	{
		struct task task = thread->row->task;

		if (!thread->is_target)
			continue;
		program = program ?: task.process;
		why->has_several_programs |= text_compare(program, task.process) != 0;
		task.chosen = false;
		why->has_descendants |= !filter_allows_task(&alone, &task);
		if (!why->nr_threads || ids[why->nr_threads - 1].tid != task.id.tid)
			*array_push(ids, why->nr_threads) = task.id;
	}
	mem_sort(ids, why->nr_threads, sizeof(*ids), by_pid);
	for (size_t i = 0; i < why->nr_threads; i++)
		why->nr_processes += !i || ids[i].pid != ids[i - 1].pid;
}

static void add_up(const struct analysis *analysis, const struct activities *list, struct why *why)
{
	uint64_t unplaced_ns = 0;

	for_each_activity(activity, list)
	{
		why->budget[activity->part] += activity->ns;
		if (activity->part != BUDGET_IDLE)
			why->by_kind[activity->kind] += activity->ns;
		unplaced_ns += activity->nr_sleeps && !activity->place.depth ? activity->ns : 0;
	}
	why->lacks_stacks =
		2 * unplaced_ns > why->budget[BUDGET_BLOCKED] + why->budget[BUDGET_IDLE] &&
		rules_is_notable(analysis, unplaced_ns);
}

/* Such a sleep would be no longer if the peer were answering, instead of asking. */
static bool is_idle_until_woken(const struct activity *activity, const void *unused)
{
	return activity->part == BUDGET_IDLE && call_is_poll(activity->sleeps[0]->sleep.call) &&
	       !activity->sleeps[0]->sleep.idle && !activity->is_internal;
}

static void explain_target(const struct analysis *analysis, struct why *why)
{
	scoped_activities all = { 0 }, polls = { 0 }, largest = { 0 };

	for_each_thread(thread, analysis)
	{
		if (thread->is_target)
			activities_select(&all, thread_activities(analysis, thread), NULL, NULL);
	}
	judge_starved(&all);
	why->contended = handoffs_find(analysis, &all);
	add_up(analysis, &all, why);
	rules_apply(analysis, &all,
		    activities_sum(&all) - why->budget[BUDGET_IDLE] - why->by_kind[CAUSE_TIMER],
		    why);
	why->never_ran = why->nr_threads && !why->budget[BUDGET_RUNNING] &&
			 analysis->snapshot->measured.sleeps;
	activities_select(&polls, &all, is_idle_until_woken, NULL);
	cause_take_largest(analysis, &polls, &largest, false);
	if (rules_is_notable(analysis, activities_sum(&largest)))
		why->event_loop = cause_sum(analysis, &largest);
}

static void explain_command(const struct analysis *analysis, struct why *why)
{
	scoped_activities shares = { 0 };
	uint64_t elapsed_ns = elapsed_divide(analysis, &shares);

	add_up(analysis, &shares, why);
	why->budget[BUDGET_IDLE] = elapsed_ns - MIN(activities_sum(&shares), elapsed_ns);
	why->has_several_programs = why->nr_processes > 1;
	command_explain(analysis, &shares, why);
}

/* Computing is not all lost time, and least so where it fills the CPUs. */
static bool precedes(const struct why *why, const struct finding *other, const struct finding *cpu)
{
	if (other->cause.kind == CAUSE_CPU)
		return other->role && !cpu->role;
	return !other->ranks_low && other->cause.kind != CAUSE_TIMER &&
	       (why->subject == WHY_OF_MACHINE ||
		!row_compare_programs(&other->cause.victim.row, &cpu->cause.victim.row));
}

static bool gives_way(const struct why *why, const struct finding *finding)
{
	array_for_each(other, why->findings, why->nr_findings) {
		if (finding->cause.kind == CAUSE_CPU && precedes(why, other, finding) &&
		    other->cause.ns <= finding->cause.ns &&
		    REACHES(other->cause.ns, CPU_YIELDS_TO, finding->cause.ns))
			return true;
	}
	return false;
}

static int by_rank(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return COMPARE(a->gives_way, b->gives_way) ?: COMPARE(a->ranks_low, b->ranks_low) ?: COMPARE(b->cause.ns, a->cause.ns) ?: COMPARE(b->cause.kind, a->cause.kind);
}

static void rank(struct why *why)
{
	array_for_each(finding, why->findings, why->nr_findings) {
		finding->gives_way = gives_way(why, finding);
		why->nr_shown += !finding->gives_way && why->nr_shown < MAX_FINDINGS;
	}
	mem_sort(why->findings, why->nr_findings, sizeof(*why->findings), by_rank);
}

/* Without the split of wall time, interrupts are known for CPUs and not for tasks. */
static unsigned int unmeasured_kinds(const struct snapshot *snapshot, enum why_subject subject)
{
	const struct measured *measured = &snapshot->measured;
	bool of_tasks = subject != WHY_OF_MACHINE;
	unsigned int kinds = measured->sleeps ? 0 : KINDS_OF_SLEEP;

	if (!(measured->runtime & CLASS_BIT(CLASS_TASK)))
		kinds |= CAUSE_BIT(CAUSE_CPU) | CAUSE_BIT(CAUSE_STEAL);
	if (!measured->sleeps && !(measured->latency & CLASS_BIT(CLASS_TASK)))
		kinds |= CAUSE_BIT(CAUSE_RUNQUEUE);
	if (!snapshot->blame || !snapshot->blame->throttling_measured)
		kinds |= CAUSE_BIT(CAUSE_THROTTLED);
	if (of_tasks && measured->steal && !measured->stolen)
		kinds |= CAUSE_BIT(CAUSE_STEAL);
	if ((of_tasks && !measured->sleeps) || !measured->runtime ||
	    measured_is_missing(measured, MISSING_IRQS) ||
	    measured_is_missing(measured, MISSING_SOFTIRQS))
		kinds |= CAUSE_BIT(CAUSE_INTERRUPTS);
	return kinds;
}

/* A kind may be large without being a finding, as when it is many short waits. */
static void rule_out(const struct analysis *analysis, struct why *why)
{
	uint64_t total_ns = 0;

	array_for_each(ns, why->budget, BUDGET_PARTS)
		total_ns += *ns;
	why->unmeasured |= unmeasured_kinds(analysis->snapshot, why->subject);
	why->ruled_out =
		why->nr_threads || !analysis->has_target ? KINDS_TO_RULE_OUT & ~why->unmeasured : 0;
	for (enum cause_kind kind = 0; kind < CAUSE_KINDS; kind++) {
		if (why->subject != WHY_OF_MACHINE &&
		    rules_is_notable(analysis, why->by_kind[kind]) &&
		    REACHES(why->by_kind[kind], DELAY_MIN_OF_BUSY, total_ns))
			why->ruled_out &= ~CAUSE_BIT(kind);
	}
	array_for_each(finding, why->findings, why->nr_findings) {
		why->ruled_out &= ~CAUSE_BIT(finding->cause.kind);
		if (REACHES(finding->cause.fault_ns, DELAY_MIN_OF_BUSY, finding->cause.ns))
			why->ruled_out &= ~CAUSE_BIT(CAUSE_FAULT);
		array_for_each(step, finding->chain, finding->nr_steps)
			why->ruled_out &= ~CAUSE_BIT(step->activity.kind);
	}
}

struct why why_explain(const struct snapshot *snapshot, const struct why_request *request)
{
	struct analysis analysis;
	struct why why = { .unmeasured = request->lacks_steal ? CAUSE_BIT(CAUSE_STEAL) : 0 };

	analysis_init(&analysis, snapshot, request);
	count_targets(&analysis, request->target, &why);
	if (!analysis.has_target) {
		why.subject = WHY_OF_MACHINE;
		machine_explain(&analysis, &why);
	} else if (request->is_command && snapshot->measured.sleeps) {
		why.subject = WHY_OF_COMMAND;
		explain_command(&analysis, &why);
	} else {
		explain_target(&analysis, &why);
	}
	rank(&why);
	rule_out(&analysis, &why);
	analysis_release(&analysis);
	return why;
}

void why_release(struct why *why)
{
	free(why->findings);
}

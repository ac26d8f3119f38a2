#include "why/rules.h"

#include "data/cpus/cpus.h"
#include "data/sleeps/calls.h"
#include "util/text.h"
#include "why/cause.h"
#include "why/chain.h"
#include "why/short_waits.h"
#include "why/thresholds.h"

struct candidate {
	const struct analysis *analysis;
	const struct activities *list;
	uint64_t busy_ns;
	struct finding finding;
	bool is_chosen; /* so it is a finding at any size */
};

bool rules_is_notable(const struct analysis *analysis, uint64_t ns)
{
	return ns && REACHES(ns, DELAY_MIN, analysis->length_ns);
}

static bool is_large(const struct candidate *candidate, uint64_t ns)
{
	if (candidate->is_chosen)
		return true;
	if (rules_is_notable(candidate->analysis, ns))
		return REACHES(ns, DELAY_MIN_OF_BUSY, candidate->busy_ns);
	return ns && REACHES(ns, LIGHT_DELAY_MIN, candidate->analysis->length_ns) &&
	       REACHES(ns, LIGHT_DELAY_MIN_OF_BUSY, candidate->busy_ns);
}

static bool rule_delay(struct candidate *candidate)
{
	return is_large(candidate, candidate->finding.cause.ns);
}

struct idle_cpu rules_find_idle_cpu(const struct analysis *analysis, const char *host,
				    const struct ids *allowed, int busy_cpu)
{
	struct idle_cpu best = { NO_ID, .is_allowed = allowed };

	for_each_cpu_time(cpu, analysis->snapshot) {
		uint64_t idle_ns = cpu->parts[PART_IDLE];

		if (cpu->cpu != busy_cpu && !text_compare(cpu->host, host) &&
		    idle_ns > best.idle_ns && REACHES(idle_ns, IDLE_CPU_MIN, analysis->length_ns) &&
		    (!allowed || ids_have(allowed, cpu->cpu))) {
			best.cpu = cpu->cpu;
			best.idle_ns = idle_ns;
		}
	}
	return best;
}

/* For the thread that waited most. */
static void find_idle_cpu(struct candidate *candidate)
{
	const struct analysis *analysis = candidate->analysis;
	struct idle_cpu *idle = &candidate->finding.idle_cpu;
	scoped_shares waiters = { 0 };
	scoped_ids allowed = { 0 };
	const struct thread *thread;
	const struct row *row;

	for_each_activity(wait, candidate->list)
	{
		if (wait->culprit && wait->culprit->class != CLASS_IDLE)
			shares_add(&waiters, wait->thread->row, wait->ns);
	}
	shares_sum_threads(&waiters);
	row = waiters.count ? &waiters.at->row : NULL;
	thread = row ? thread_find(analysis, row->host, row->task.id.tid, row->name) : NULL;
	if (!thread || !thread->victim || !thread->victim->row.affinity ||
	    ids_parse(&allowed, thread->victim->row.affinity))
		return;
	*idle = rules_find_idle_cpu(analysis, row->host, &allowed, thread->victim->worst_cpu);
	if (!idle->idle_ns)
		*idle = rules_find_idle_cpu(analysis, row->host, NULL, thread->victim->worst_cpu);
	idle->affinity = thread->victim->row.affinity;
	if (idle->is_allowed)
		idle->overlap_ns = MAX(idle->idle_ns + waiters.at->ns, analysis->length_ns) -
				   analysis->length_ns;
}

static bool rule_cpu(struct candidate *candidate)
{
	const struct cause *cause = &candidate->finding.cause;
	uint64_t length_ns = candidate->analysis->length_ns;

	if (rules_is_notable(candidate->analysis, cause->queued_ns))
		find_idle_cpu(candidate);
	return REACHES(cause->ns, CPU_MIN, length_ns) ||
	       REACHES(cause->worst_ns, LONG_RUN_MIN, length_ns);
}

static void find_parent(struct candidate *candidate)
{
	const struct share *culprit = candidate->finding.cause.culprits;
	const struct thread *parent =
		thread_find(candidate->analysis, candidate->list->at->thread->row->host,
			    (int)culprit->row.task.ppid, NULL);

	if (parent && culprit->processes >= MANY_PROCESSES)
		candidate->finding.parent = (struct share){ *parent->row, culprit->ns, 1 };
}

/* Waking from idle and other short waits are the price of any wakeup, until there are very many. */
static bool rule_runqueue(struct candidate *candidate)
{
	uint64_t behind_others_ns = 0, ns = candidate->finding.cause.ns;

	for_each_activity(wait, candidate->list) behind_others_ns +=
		wait->culprit && wait->culprit->class != CLASS_IDLE ? wait->ns : 0;
	find_idle_cpu(candidate);
	find_parent(candidate);
	if (!candidate->analysis->snapshot->blame ||
	    REACHES(ns, SHORT_WAITS_MIN,
		    candidate->analysis->length_ns * candidate->finding.cause.victim.processes))
		return is_large(candidate,
				ns - short_waits_within_idle(candidate->analysis, candidate->list));
	return is_large(candidate, behind_others_ns);
}

/* No event says who keeps a disk busy, so the guess is whoever else waits for one most. */
static struct share find_disk_neighbour(const struct analysis *analysis, const struct row *victim)
{
	const struct thread *own =
		thread_find(analysis, victim->host, victim->task.id.tid, victim->name);
	bool is_target = own && own->is_target;
	scoped_shares others = { 0 };
	struct share top;

	for_each_thread(thread, analysis)
	{
		if (thread->is_target || thread->row->task.kernel_thread ||
		    (!is_target && !row_compare_programs(thread->row, victim)))
			continue;
		pointers_for_each(sleep, thread->sleeps, thread->nr_sleeps) {
			if (sleep->sleep.kind == SLEEP_DISK && !sleep->sleep.idle)
				shares_add(&others, thread->row, row_wait_ns(sleep));
		}
	}
	top = shares_top_program(&others);
	return REACHES(top.ns, NEIGHBOUR_MIN, analysis->length_ns) ? top : (struct share){ 0 };
}

static bool rule_sleep(struct candidate *candidate)
{
	struct finding *finding = &candidate->finding;
	const struct cause *on_disk = finding->cause.kind == CAUSE_DISK ? &finding->cause : NULL;

	if (!rule_delay(candidate))
		return false;
	chain_follow(candidate->analysis, candidate->list, finding);
	array_for_each(step, finding->chain, finding->nr_steps)
		on_disk = on_disk ?: step->activity.kind == CAUSE_DISK ? &step->activity : NULL;
	if (on_disk)
		finding->disk_neighbour =
			find_disk_neighbour(candidate->analysis, &on_disk->victim.row);
	return true;
}

/* A thread that listens throughout may only be a subscriber, which is no worse than a timer. */
static bool rule_answer(struct candidate *candidate)
{
	bool has_run = false;

	for_each_activity(sleep, candidate->list) has_run |= sleep->thread->row->slices;
	candidate->finding.ranks_low = !has_run;
	return rule_sleep(candidate);
}

/* A worker that reads from an idle part of the same target is idle too. */
static bool rule_pipe(struct candidate *candidate)
{
	const struct finding *finding = &candidate->finding;

	if (candidate->list->at->sleeps[0]->sleep.resource == RESOURCE_UNIX_CLIENT)
		return rule_answer(candidate);
	return rule_sleep(candidate) &&
	       !(call_is_read(finding->cause.call) && candidate->list->at->is_internal &&
		 finding->chain->activity.idle);
}

/* What a child in the target does is a finding of its own, and says more. */
static bool rule_child(struct candidate *candidate)
{
	candidate->finding.ranks_low = candidate->list->at->is_internal;
	return rule_sleep(candidate);
}

static bool rule_timer(struct candidate *candidate)
{
	candidate->finding.ranks_low = true;
	return rule_delay(candidate);
}

static bool (*const rules[CAUSE_KINDS])(struct candidate *) = {
	[CAUSE_CPU] = rule_cpu,		 [CAUSE_RUNQUEUE] = rule_runqueue,
	[CAUSE_THROTTLED] = rule_delay,	 [CAUSE_STEAL] = rule_delay,
	[CAUSE_INTERRUPTS] = rule_delay, [CAUSE_LOCK] = rule_sleep,
	[CAUSE_DISK] = rule_sleep,	 [CAUSE_NETWORK] = rule_answer,
	[CAUSE_PIPE] = rule_pipe,	 [CAUSE_TIMER] = rule_timer,
	[CAUSE_CHILD] = rule_child,	 [CAUSE_FAULT] = rule_sleep,
	[CAUSE_MEMORY] = rule_delay,	 [CAUSE_STOPPED] = rule_sleep,
	[CAUSE_OTHER] = rule_answer,
};

struct finding rules_describe(const struct analysis *analysis, const struct activities *list)
{
	struct candidate candidate = { analysis, list,
				       .finding = { cause_sum(analysis, list), .cpu = NO_ID },
				       true };

	rules[candidate.finding.cause.kind](&candidate);
	return candidate.finding;
}

static bool is_of_kind(const struct activity *activity, const void *kind)
{
	return activity->kind == *(const enum cause_kind *)kind && activity->part != BUDGET_IDLE;
}

/* Returns how many findings it has added. */
static size_t apply_rule(struct candidate candidate, enum cause_kind kind, bool pools_places,
			 struct why *why)
{
	scoped_activities rest = { 0 }, largest = { 0 };
	size_t added = 0;

	activities_select(&rest, candidate.list, is_of_kind, &kind);
	candidate.list = &largest;
	for (int tries = 0; rest.count && tries < MAX_FINDINGS; tries++) {
		cause_take_largest(candidate.analysis, &rest, &largest, pools_places);
		if (!REACHES(activities_sum(&largest), LIGHT_DELAY_MIN,
			     candidate.analysis->length_ns))
			break;
		candidate.finding =
			(struct finding){ cause_sum(candidate.analysis, &largest), .cpu = NO_ID };
		if (rules[kind](&candidate)) {
			*array_push(why->findings, why->nr_findings) = candidate.finding;
			added++;
		}
	}
	return added;
}

/* Sleeps at many places, none of them large, can still be large together. */
void rules_apply(const struct analysis *analysis, const struct activities *list, uint64_t busy_ns,
		 struct why *why)
{
	struct candidate candidate = { analysis, list, .busy_ns = busy_ns };

	for (enum cause_kind kind = 0; kind < CAUSE_KINDS; kind++) {
		if (!apply_rule(candidate, kind, false, why) && cause_kind_is_sleep(kind))
			apply_rule(candidate, kind, true, why);
	}
}

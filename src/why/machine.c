/* Explains a whole machine: the programs that lose most, and the CPUs that stand out. */
#include "data/cpus/cpus.h"
#include "why/cause.h"
#include "why/rules.h"
#include "why/split.h"
#include "why/subjects.h"
#include "why/thresholds.h"

#define MAX_PROGRAMS 6

/* Without user stacks, any other sleep may be a wait for work. A CPU's own rule covers the rest. */
static bool is_imposed(const struct activity *activity, const void *unused)
{
	return activity->part != BUDGET_IDLE &&
	       (CAUSE_BIT(activity->kind) &
		(CAUSE_BIT(CAUSE_RUNQUEUE) | CAUSE_BIT(CAUSE_THROTTLED) | CAUSE_BIT(CAUSE_LOCK) |
		 CAUSE_BIT(CAUSE_DISK) | CAUSE_BIT(CAUSE_FAULT) | CAUSE_BIT(CAUSE_MEMORY)));
}

static void explain_program(const struct analysis *analysis, const struct row *program,
			    struct why *why)
{
	uint64_t by_kind[CAUSE_KINDS] = { 0 }, busy_ns = 0;
	scoped_activities imposed = { 0 };

	for_each_thread(thread, analysis)
	{
		if (row_compare_programs(thread->row, program))
			continue;
		activities_select(&imposed, &thread->activities, is_imposed, NULL);
		busy_ns += thread->row->runtime_ns;
	}
	for_each_activity(activity, &imposed) by_kind[activity->kind] += activity->ns;
	for (enum cause_kind kind = 0; kind < CAUSE_KINDS; kind++)
		why->by_kind[kind] = MAX(why->by_kind[kind], by_kind[kind]);
	rules_apply(analysis, &imposed, busy_ns + activities_sum(&imposed), why);
}

static void explain_losers(const struct analysis *analysis, struct why *why)
{
	scoped_shares losers = { 0 };

	for_each_thread(thread, analysis)
	{
		if (thread->row->task.kernel_thread)
			continue;
		for_each_activity(activity, thread_activities(analysis, thread)) shares_add(
			&losers, thread->row, is_imposed(activity, NULL) ? activity->ns : 0);
	}
	shares_sum_programs(&losers);
	array_for_each(loser, losers.at, MIN(losers.count, MAX_PROGRAMS))
		explain_program(analysis, &loser->row, why);
}

struct samples {
	int cpu;
	enum budget_part part;
};

static bool is_sampled_on(const struct activity *activity, const void *context)
{
	const struct samples *wanted = context;

	return activity->part == wanted->part && activity->stack &&
	       activity->stack->cpu == wanted->cpu;
}

/* The program in which most of that part of a CPU's time was sampled. */
static struct cause sampled_on(const struct analysis *analysis, int cpu, enum budget_part part)
{
	scoped_activities list = { 0 };

	for_each_thread(thread, analysis)
		activities_select(&list, thread_activities(analysis, thread), is_sampled_on,
				  &(struct samples){ cpu, part });
	return list.count ? cause_sum(analysis, &list) : (struct cause){ 0 };
}

static struct finding *add_finding(struct why *why, enum cause_kind kind, uint64_t ns, int cpu)
{
	struct finding *finding = array_push(why->findings, why->nr_findings);

	*finding = (struct finding){ { kind, .ns = ns }, .cpu = cpu };
	return finding;
}

static uint64_t interrupts_of(const struct cpu_time *cpu)
{
	return cpu->parts[PART_IRQ] + cpu->parts[PART_SOFTIRQ];
}

struct finding machine_describe_storm(const struct analysis *analysis, const struct row *handler,
				      int cpu, uint64_t ns)
{
	struct finding finding = { { CAUSE_INTERRUPTS, .ns = ns }, .cpu = cpu };
	struct cause sampled = sampled_on(analysis, cpu, BUDGET_INTERRUPTED);

	*finding.cause.culprits = (struct share){ *handler, handler->cpu_ns, 1 };
	if (handler->runtime) {
		finding.cause.worst_ns = handler->runtime->max_ns;
		finding.cause.worst_start_ns = handler->runtime->max_start_ns;
	}
	memcpy(finding.cause.stacks, sampled.stacks, sizeof(sampled.stacks));
	if (2 * sampled.victim.ns >= ns)
		finding.peer = sampled.victim;
	return finding;
}

static void rule_storm(const struct analysis *analysis, const struct cpu_time *cpu, struct why *why)
{
	const struct row *handler = busiest_handler(analysis->snapshot, NULL, cpu->cpu);

	why->by_kind[CAUSE_INTERRUPTS] = interrupts_of(cpu);
	if (handler && REACHES(interrupts_of(cpu), STORM_MIN, analysis->length_ns))
		*array_push(why->findings, why->nr_findings) =
			machine_describe_storm(analysis, handler, cpu->cpu, interrupts_of(cpu));
}

static void rule_steal(const struct analysis *analysis, const struct cpu_time *cpu, struct why *why)
{
	uint64_t all_ns = 0;

	for_each_cpu_time(each, analysis->snapshot)
		all_ns += each->steal_ns;
	why->by_kind[CAUSE_STEAL] = cpu->steal_ns;
	if (rules_is_notable(analysis, cpu->steal_ns))
		add_finding(why, CAUSE_STEAL, all_ns, NO_ID);
}

/* A file may have no samples, and its tasks' rows do not say on which CPU they ran. */
static struct share busiest_program(const struct analysis *analysis)
{
	scoped_shares programs = { 0 };

	for_each_thread(thread, analysis)
		shares_add(&programs, thread->row, thread->row->runtime_ns);
	return shares_top_program(&programs);
}

/* A recording that was made with a filter has the time of all CPUs, but the rows of few tasks. */
static bool lacks_most_tasks(const struct analysis *analysis)
{
	uint64_t ns = 0;

	for_each_thread(thread, analysis) ns += thread->row->runtime_ns + thread->row->stolen_ns;
	return 2 * ns < snapshot_part(analysis->snapshot, PART_TASK);
}

/* If no CPU is idle, the finding is about all of them. */
static void rule_full_cpu(const struct analysis *analysis, const struct cpu_time *cpu,
			  struct why *why)
{
	const struct snapshot *snapshot = analysis->snapshot;
	uint64_t all_ns = snapshot_cpu_time(snapshot);
	struct idle_cpu idle = rules_find_idle_cpu(analysis, cpu->host, NULL, cpu->cpu);
	struct finding *finding;

	if (!measured_has_part(&snapshot->measured, PART_IDLE) ||
	    !REACHES(cpu->parts[PART_TASK] + interrupts_of(cpu), FULL_CPU_MIN, analysis->length_ns))
		return;
	if (REACHES(all_ns - snapshot_part(snapshot, PART_IDLE), FULL_CPU_MIN, all_ns)) {
		finding = add_finding(why, CAUSE_CPU, snapshot_part(snapshot, PART_TASK), NO_ID);
	} else if (idle.idle_ns && cpu->parts[PART_TASK] > interrupts_of(cpu)) {
		finding = add_finding(why, CAUSE_CPU, cpu->parts[PART_TASK], cpu->cpu);
		finding->cause.victim = sampled_on(analysis, cpu->cpu, BUDGET_RUNNING).victim;
		finding->idle_cpu = idle;
	} else {
		return;
	}
	if (!finding->cause.victim.ns)
		finding->cause.victim = busiest_program(analysis);
	if (lacks_most_tasks(analysis)) {
		finding->cause.victim = (struct share){ 0 };
		finding->ranks_low = true;
	}
}

void machine_explain(const struct analysis *analysis, struct why *why)
{
	const struct cpu_time *stormiest = snapshot_cpus(analysis->snapshot)->at;
	const struct cpu_time *most_stolen = stormiest, *fullest = stormiest;

	explain_losers(analysis, why);
	for_each_cpu_time(cpu, analysis->snapshot) {
		stormiest = interrupts_of(cpu) > interrupts_of(stormiest) ? cpu : stormiest;
		most_stolen = cpu->steal_ns > most_stolen->steal_ns ? cpu : most_stolen;
		fullest = cpu->parts[PART_TASK] > fullest->parts[PART_TASK] ? cpu : fullest;
	}
	if (!snapshot_cpus(analysis->snapshot)->count)
		return;
	rule_storm(analysis, stormiest, why);
	rule_steal(analysis, most_stolen, why);
	rule_full_cpu(analysis, fullest, why);
}

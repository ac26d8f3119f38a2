#include "why/chain.h"

#include "why/cause.h"
#include "why/split.h"
#include "why/thresholds.h"

struct walk {
	const struct analysis *analysis;
	bool *is_visited; /* by thread: it is a sleeper of this step, or of one before */
	const struct activity *awaited;
};

static bool is_same_wait(const struct walk *walk, const struct activity *activity)
{
	return activity->kind == CAUSE_LOCK &&
	       cause_is_same(walk->analysis, activity, walk->awaited);
}

static bool waits_for_visited(const struct walk *walk, const struct activity *activity)
{
	int64_t balance_ns = 0;

	for (size_t i = 0; i < activity->nr_sleeps; i++) {
		const struct thread *waker = thread_of_waker(walk->analysis, activity->sleeps[i]);
		int64_t ns = (int64_t)row_wait_ns(activity->sleeps[i]);

		balance_ns += waker && walk->is_visited[waker - walk->analysis->threads] ? ns : -ns;
	}
	return balance_ns > 0;
}

/* A waker cannot have held the sleeper up while it waited for that sleeper, or for the same lock.
 */
static bool is_busy(const struct activity *activity, const void *walk)
{
	return activity->part != BUDGET_IDLE && !is_same_wait(walk, activity) &&
	       !waits_for_visited(walk, activity);
}

static bool is_idle(const struct activity *activity, const void *walk)
{
	return activity->part == BUDGET_IDLE && !waits_for_visited(walk, activity);
}

/* The idle threads of one runtime wake each other, and that is no cycle of locks. */
static bool is_reciprocal(const struct activity *activity, const void *context)
{
	const struct walk *walk = context;

	return !is_same_wait(walk, activity) && waits_for_visited(walk, activity) &&
	       (activity->part != BUDGET_IDLE || walk->awaited->kind != CAUSE_LOCK);
}

/* Lists all that the main wakers did. Returns the share of their program. */
static struct share list_wakers(const struct analysis *analysis, const struct activities *sleeps,
				struct activities *all)
{
	scoped_shares wakers = { 0 }, programs = { 0 };
	uint64_t taken_ns = 0;
	struct share top;

	cause_list_wakers(analysis, sleeps, &wakers);
	shares_sum_threads(&wakers);
	array_for_each(waker, wakers.at, wakers.count)
		shares_add(&programs, &waker->row, waker->ns);
	top = shares_top_program(&programs);
	array_for_each(waker, wakers.at, wakers.count) {
		const struct row *row = &waker->row;
		struct thread *thread =
			thread_find(analysis, row->host, row->task.id.tid, row->name);

		if (!thread || row_compare_programs(row, &top.row) ||
		    REACHES(taken_ns, MAIN_WAKERS, top.ns))
			continue;
		taken_ns += waker->ns;
		activities_select(all, thread_activities(analysis, thread), NULL, NULL);
	}
	return top;
}

/* Returns whether the choice is a wait for an earlier step. It is empty if nothing is large enough.
 */
static bool choose_activity(const struct walk *walk, const struct activities *all,
			    uint64_t awaited_ns, struct activities *chosen)
{
	bool (*const tests[])(const struct activity *, const void *) = { is_busy, is_idle,
									 is_reciprocal };

	for (size_t i = 0; i < ARRAY_SIZE(tests); i++) {
		scoped_activities candidates = { 0 };

		activities_select(&candidates, all, tests[i], walk);
		if (!REACHES(activities_sum(&candidates), WAKER_ACTIVITY_MIN, awaited_ns))
			continue;
		cause_take_largest(walk->analysis, &candidates, chosen, false);
		return tests[i] == is_reciprocal;
	}
	activities_release(chosen);
	return false;
}

/* Returns false, and sets how the chain ends, unless the cause has a waker to go on to. */
static bool has_waker(const struct cause *cause, struct finding *finding)
{
	if (!cause_kind_is_sleep(cause->kind) || cause->kind == CAUSE_TIMER ||
	    cause->kind == CAUSE_MEMORY || (cause->idle && !cause->culprits->ns))
		finding->chain_end = CHAIN_AT_CAUSE;
	else if (!cause->culprits->ns)
		finding->chain_end = cause->open_ns ? CHAIN_AT_OPEN_SLEEP : CHAIN_AT_UNKNOWN;
	else if (finding->nr_steps == MAX_STEPS)
		finding->chain_end = CHAIN_AT_LIMIT;
	else
		return true;
	return false;
}

/* Replaces the sleeps with what their waker did. Returns false if the chain ends here. */
static bool take_step(struct walk *walk, struct activities *sleeps, struct finding *finding)
{
	const struct analysis *analysis = walk->analysis;
	struct step *step = &finding->chain[finding->nr_steps++];
	struct activity awaited = *sleeps->at;
	scoped_activities all = { 0 };
	bool is_cycle;

	for_each_activity(sleep, sleeps) walk->is_visited[sleep->thread - analysis->threads] = true;
	step->waker = list_wakers(analysis, sleeps, &all);
	walk->awaited = &awaited;
	is_cycle = choose_activity(walk, &all, MIN(step->waker.ns, analysis->length_ns), sleeps);
	walk->awaited = NULL;
	if (sleeps->count)
		step->activity = cause_sum(analysis, sleeps);
	if (CLASS_BIT(step->waker.row.class) & CLASSES_WORK)
		finding->chain_end = CHAIN_AT_INTERRUPT;
	else
		finding->chain_end = is_cycle ? CHAIN_AT_CYCLE : CHAIN_AT_UNKNOWN;
	return sleeps->count && !is_cycle;
}

void chain_follow(const struct analysis *analysis, const struct activities *sleeps,
		  struct finding *finding)
{
	autofree bool *is_visited = mem_alloc(analysis->nr_threads, sizeof(bool));
	struct walk walk = { analysis, .is_visited = is_visited };
	const struct cause *cause = &finding->cause;
	scoped_activities current = { 0 };

	activities_select(&current, sleeps, NULL, NULL);
	while (has_waker(cause, finding) && take_step(&walk, &current, finding))
		cause = &finding->chain[finding->nr_steps - 1].activity;
}

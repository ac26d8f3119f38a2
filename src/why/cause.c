#include "why/cause.h"

#include "data/profile/states.h"
#include "util/text.h"
#include "why/place.h"
#include "why/short_waits.h"
#include "why/thresholds.h"

#define KINDS_WITH_CALL_SITES                                                                      \
	(CAUSE_BIT(CAUSE_LOCK) | CAUSE_BIT(CAUSE_NETWORK) | CAUSE_BIT(CAUSE_PIPE) |                \
	 CAUSE_BIT(CAUSE_TIMER) | CAUSE_BIT(CAUSE_CHILD) | CAUSE_BIT(CAUSE_OTHER))

const char *cause_kind_name(enum cause_kind kind)
{
	static const char *const names[] = { "cpu", "runqueue", "throttled", "steal",
					     "interrupts" };

	return cause_kind_is_sleep(kind) ? sleep_kind_name(SLEEP_LOCK + (kind - CAUSE_LOCK))
					 : names[kind];
}

static struct row waker_row(const struct analysis *analysis, const struct row *sleep)
{
	const struct thread *thread = thread_of_waker(analysis, sleep);
	struct row row = row_blank(sleep->sleep.waker_class);

	if (thread)
		return *thread->row;
	row.name = sleep->sleep.waker ?: ROW_UNKNOWN;
	row.host = sleep->host;
	row.task.process = sleep->sleep.waker_process;
	row.task.id.tid = sleep->sleep.waker_tid;
	row.task.id.pid = sleep->sleep.waker_pid;
	return row;
}

/* A stack may name its waker, and is then of only those rows that have a waker of that name. */
static bool has_waker_of_stack(const struct analysis *analysis, const struct activity *activity,
			       const struct row *sleep)
{
	struct path waker = path_of_waker(&analysis->frames, activity->stack);
	const char *name;

	if (!waker.depth || !sleep->sleep.waker)
		return false;
	name = analysis->frames.profile->frames[waker.at[waker.depth - 1]]->name +
	       strlen(FRAME_WOKEN_BY);
	return text_is(sleep->sleep.waker, name, strlen(name) - (*name != '\0'));
}

static void divide_among_rows(const struct analysis *analysis, const struct activity *activity,
			      double *ns_of_rows)
{
	uint64_t all_ns = 0, named_ns = 0;

	for (size_t i = 0; i < activity->nr_sleeps; i++) {
		all_ns += row_wait_ns(activity->sleeps[i]);
		if (has_waker_of_stack(analysis, activity, activity->sleeps[i]))
			named_ns += row_wait_ns(activity->sleeps[i]);
	}
	for (size_t i = 0; i < activity->nr_sleeps; i++) {
		const struct row *sleep = activity->sleeps[i];
		double share = (double)row_wait_ns(sleep) / (double)MAX(named_ns ?: all_ns, 1);

		if (!named_ns || has_waker_of_stack(analysis, activity, sleep))
			ns_of_rows[i] += share * (double)activity->ns;
	}
}

/* The activities from `first` on that are parts of the same rows. */
static struct activities of_same_rows(const struct activities *list, size_t first)
{
	struct activities run = { &list->at[first], 1 };

	while (first + run.count < list->count && run.at[run.count].sleeps == run.at->sleeps)
		run.count++;
	return run;
}

static void add_wakers(const struct analysis *analysis, const struct activities *run,
		       struct shares *wakers)
{
	autofree double *ns_of_rows = mem_alloc(run->at->nr_sleeps + 1, sizeof(double));

	for_each_activity(activity, run) divide_among_rows(analysis, activity, ns_of_rows);
	for (size_t i = 0; i < run->at->nr_sleeps; i++) {
		struct row waker = waker_row(analysis, run->at->sleeps[i]);

		shares_add(wakers, &waker, (uint64_t)ns_of_rows[i]);
	}
}

/* A timeout ends a wait for a lock without ending the need for it, so only a task holds one. */
uint64_t cause_list_wakers(const struct analysis *analysis, const struct activities *list,
			   struct shares *wakers)
{
	uint64_t open_ns = 0;
	size_t kept = 0;

	for (size_t first = 0; first < list->count;) {
		struct activities run = of_same_rows(list, first);

		if (run.at->nr_sleeps && run.at->sleeps[0]->sleep.open)
			open_ns += activities_sum(&run);
		else
			add_wakers(analysis, &run, wakers);
		first += run.count;
	}
	array_for_each(waker, wakers->at, wakers->count) {
		if (list->at->kind != CAUSE_LOCK || list->at->lock == LOCK_KERNEL ||
		    waker->row.class == CLASS_TASK)
			wakers->at[kept++] = *waker;
	}
	wakers->count = kept;
	return open_ns;
}

static void find_culprits(const struct analysis *analysis, const struct activities *list,
			  struct cause *cause)
{
	scoped_shares culprits = { 0 };

	cause->open_ns = cause_list_wakers(analysis, list, &culprits);
	for_each_activity(activity, list)
	{
		if (activity->culprit && activity->kind != CAUSE_CPU)
			shares_add(&culprits, activity->culprit, activity->ns);
	}
	shares_sum_programs(&culprits);
	for (size_t i = 0; i < MIN(culprits.count, MAX_CULPRITS); i++)
		cause->culprits[i] = culprits.at[i];
}

static void keep_worst(struct cause *cause, uint64_t ns, uint64_t start_ns)
{
	if (ns > cause->worst_ns) {
		cause->worst_ns = ns;
		cause->worst_start_ns = start_ns;
	}
}

/* Rows may also hold sleeps of another cause. Their longest counts if most of them are this one. */
static void find_worst_sleep(const struct activities *list, struct cause *cause)
{
	for (size_t first = 0; first < list->count;) {
		struct activities run = of_same_rows(list, first);
		double share = 0;

		for_each_activity(activity, &run) share += activity->share_of_sleeps;
		for (size_t i = 0; 2 * share >= 1 && i < run.at->nr_sleeps; i++)
			keep_worst(cause, run.at->sleeps[i]->latency->max_ns,
				   run.at->sleeps[i]->latency->max_start_ns);
		first += run.count;
	}
}

static void keep_worst_wait(const struct snapshot *snapshot, const struct activity *wait,
			    struct cause *cause)
{
	const struct row *row =
		wait->thread->victim ? &wait->thread->victim->row : wait->thread->row;

	if (wait->culprit && wait->culprit->waiting_ns)
		keep_worst(cause, row->waiting_ns, snapshot->end_ns - row->waiting_ns);
	if (row->latency &&
	    (wait->culprit ? 2 * wait->culprit->in_worst_ns >= row->latency->max_ns ||
				     (wait->kind == CAUSE_RUNQUEUE && wait->culprit->in_worst_ns)
			   : !wait->thread->victim))
		keep_worst(cause, row->latency->max_ns, row->latency->max_start_ns);
}

/* A thread that never slept has no trace event, since its run has not ended. */
static void keep_worst_run(const struct snapshot *snapshot, const struct thread *thread,
			   struct cause *cause)
{
	const struct row *row = thread->row;

	if (thread->longest_run)
		keep_worst(cause, thread->longest_run->self_ns, thread->longest_run->start_ns);
	else if (snapshot->measured.sleeps && !row->wall.asleep_ns &&
		 REACHES(row->runtime_ns, LONG_RUN_MIN, snapshot_length(snapshot)))
		keep_worst(cause, row->runtime_ns, MAX(row->task.id.start_ns, snapshot->start_ns));
}

static void find_worst(const struct snapshot *snapshot, const struct activities *list,
		       struct cause *cause)
{
	find_worst_sleep(list, cause);
	for_each_activity(activity, list)
	{
		const struct stats *runs = activity->culprit ? activity->culprit->runtime : NULL;

		if (activity->kind == CAUSE_CPU)
			keep_worst_run(snapshot, activity->thread, cause);
		else if (activity->part == BUDGET_WAITING)
			keep_worst_wait(snapshot, activity, cause);
		else if (runs)
			keep_worst(cause, runs->max_ns, runs->max_start_ns);
	}
}

static void add_computing(const struct frames *frames, const struct activity *activity,
			  struct cause *cause)
{
	struct path path = path_of_task(frames, activity->stack);

	if (activity->culprit)
		cause->queued_ns += activity->ns;
	if (path.depth && frames->profile->frames[*path.at]->kind == FRAME_KERNEL)
		cause->kernel_ns += activity->ns;
	if (path_hints(frames, path) & HINT_FAULT)
		cause->fault_ns += activity->ns;
}

struct cause cause_sum(const struct analysis *analysis, const struct activities *list)
{
	const struct activity *largest = list->at;
	scoped_shares victims = { 0 };
	struct cause cause = { 0 };
	uint64_t inferred_ns = 0;

	for_each_activity(activity, list)
	{
		largest = activity->ns > largest->ns ? activity : largest;
		cause.ns += activity->ns;
		if (activity->kind == CAUSE_CPU)
			add_computing(&analysis->frames, activity, &cause);
		cause.short_ns += short_waits_ns(analysis, activity);
		inferred_ns += activity->inferred ? activity->ns : 0;
		shares_add(&victims, activity->thread->row, activity->ns);
	}
	cause.kind = largest->kind;
	cause.lock = largest->lock;
	cause.idle = largest->part == BUDGET_IDLE;
	cause.inferred = 2 * inferred_ns > cause.ns;
	cause.call = largest->nr_sleeps ? largest->sleeps[0]->sleep.call : NULL;
	cause.victim = shares_top_program(&victims);
	place_find(analysis, list, &cause);
	find_culprits(analysis, list, &cause);
	find_worst(analysis->snapshot, list, &cause);
	return cause;
}

struct ordering {
	const struct analysis *analysis;
	bool pools_places;
};

static int compare_causes(const struct activity *a, const struct activity *b,
			  const struct ordering *how)
{
	int order = COMPARE(a->kind, b->kind) ?: COMPARE(a->lock, b->lock) ?: COMPARE(a->part == BUDGET_IDLE, b->part == BUDGET_IDLE);

	if (order || how->pools_places || !(CAUSE_BIT(a->kind) & KINDS_WITH_CALL_SITES) ||
	    a->lock == LOCK_GIL)
		return order;
	return frame_compare_functions(activity_place(how->analysis, a),
				       activity_place(how->analysis, b));
}

bool cause_is_same(const struct analysis *analysis, const struct activity *a,
		   const struct activity *b)
{
	return !compare_causes(a, b, &(struct ordering){ analysis, false });
}

static int by_cause_then_rows(const void *left, const void *right, void *how)
{
	const struct activity *a = left, *b = right;

	return compare_causes(a, b, how) ?: COMPARE(a->thread, b->thread) ?: COMPARE((uintptr_t)a->sleeps, (uintptr_t)b->sleeps);
}

void cause_take_largest(const struct analysis *analysis, struct activities *list,
			struct activities *largest, bool pools_places)
{
	struct ordering how = { analysis, pools_places };
	size_t best = 0, best_end = 0;
	uint64_t best_ns = 0;

	activities_release(largest);
	if (!list->count)
		return;
	qsort_r(list->at, list->count, sizeof(*list->at), by_cause_then_rows, &how);
	for (size_t first = 0, end = 0; first < list->count; first = end) {
		uint64_t ns = 0;

		for (; end < list->count && !compare_causes(&list->at[first], &list->at[end], &how);
		     end++)
			ns += list->at[end].ns;
		if (ns >= best_ns) {
			best_ns = ns;
			best = first;
			best_end = end;
		}
	}
	activities_select(largest, &(struct activities){ list->at + best, best_end - best }, NULL,
			  NULL);
	memmove(list->at + best, list->at + best_end, (list->count - best_end) * sizeof(*list->at));
	list->count -= best_end - best;
}

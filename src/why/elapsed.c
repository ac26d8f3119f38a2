#include "why/elapsed.h"

#include "why/split.h"
#include "why/thresholds.h"

#define BINS 1024

enum claim {
	CLAIM_WORK,
	CLAIM_SLEEP,	     /* at a place in the user's code */
	CLAIM_RUNTIME_SLEEP, /* which may be only that of a runtime's helper thread */
	CLAIM_NONE,
};

/* One thread's time of one claim. Times are in bins. */
struct claimant {
	struct thread *thread;
	enum claim claim;
	double start, end;
	double amount;
	bool comes_last;
};

struct timeline {
	double load[BINS];
	double final_load[BINS]; /* from the first of the two passes */
};

static enum claim claim_of(const struct analysis *analysis, const struct activity *activity)
{
	enum ownership owner = path_owner(&analysis->frames, activity->place);
	bool awaits_peer = activity->part == BUDGET_IDLE || activity->kind == CAUSE_PIPE ||
			   activity->kind == CAUSE_CHILD || activity->kind == CAUSE_NETWORK ||
			   activity->kind == CAUSE_OTHER;

	if (activity->is_internal && awaits_peer)
		return CLAIM_NONE;
	if (activity->part != BUDGET_IDLE && activity->kind != CAUSE_TIMER)
		return CLAIM_WORK;
	return owner == OWNER_SYSTEM || owner == OWNER_LANGUAGE ? CLAIM_RUNTIME_SLEEP : CLAIM_SLEEP;
}

static bool is_same_task(const struct row *a, const struct row *b)
{
	return a->task.id.tid == b->task.id.tid && a->task.id.start_ns == b->task.id.start_ns &&
	       task_has_id(&a->task);
}

/* After an exec a thread goes on in a new row, which begins where the one before it ends. */
static uint64_t find_span(const struct analysis *analysis, struct thread *thread)
{
	const struct snapshot *snapshot = analysis->snapshot;
	const struct row *row = thread->row;
	uint64_t start_ns = thread > analysis->threads && is_same_task(row, thread[-1].row)
				    ? thread[-1].end_ns
				    : MAX(row->task.id.start_ns, snapshot->start_ns);

	start_ns = MIN(start_ns, snapshot->end_ns);
	thread->end_ns = task_has_id(&row->task) && snapshot->measured.sleeps
				 ? MIN(start_ns + row->wall.lifetime_ns, snapshot->end_ns)
				 : snapshot->end_ns;
	return start_ns;
}

static bool outlives_window(const struct analysis *analysis, const struct thread *thread)
{
	return !thread->row->exited && (thread + 1 == analysis->threads + analysis->nr_threads ||
					!is_same_task(thread->row, thread[1].row));
}

static double in_bins(const struct snapshot *snapshot, uint64_t ns)
{
	return (double)ns * BINS / (double)MAX(snapshot->end_ns - snapshot->start_ns, 1);
}

static double density_of(const struct claimant *claimant)
{
	return claimant->amount / (claimant->end - claimant->start);
}

static int by_claim_then_density(const void *left, const void *right)
{
	const struct claimant *a = left, *b = right;

	return COMPARE(a->comes_last, b->comes_last) ?: COMPARE(a->claim, b->claim) ?: COMPARE(density_of(b), density_of(a)) ?: COMPARE(a->thread, b->thread);
}

/* To be freed. */
static struct claimant *list_claimants(const struct analysis *analysis, size_t *count)
{
	const struct snapshot *snapshot = analysis->snapshot;
	struct claimant *all = NULL;

	for_each_thread(thread, analysis)
	{
		uint64_t start_ns = find_span(analysis, thread), amounts[CLAIM_NONE + 1] = { 0 };

		if (!thread->is_target || thread->end_ns <= start_ns)
			continue;
		for_each_activity(activity, thread_activities(analysis, thread))
			amounts[claim_of(analysis, activity)] += activity->ns;
		for (enum claim claim = 0; claim < CLAIM_NONE; claim++) {
			if (amounts[claim])
				*array_push(all, *count) = (struct claimant){
					thread,
					claim,
					in_bins(snapshot, start_ns - snapshot->start_ns),
					in_bins(snapshot, thread->end_ns - snapshot->start_ns),
					in_bins(snapshot, amounts[claim]),
					claim != CLAIM_WORK && outlives_window(analysis, thread)
				};
		}
	}
	mem_sort(all, *count, sizeof(*all), by_claim_then_density);
	return all;
}

static double overlap(const struct claimant *claimant, int bin)
{
	return MAX(MIN(claimant->end, bin + 1.0) - MAX(claimant->start, (double)bin), 0.0);
}

static double room_in(const struct timeline *line, const struct claimant *claimant, int bin)
{
	return MIN(MAX(1 - line->load[bin], 0.0), overlap(claimant, bin));
}

/* Returns the claimant's share of the elapsed time, and the part of that in which it is alone. */
static double place_claim(struct timeline *line, const struct claimant *claimant, double *alone)
{
	int first = (int)claimant->start, end = MIN((int)claimant->end + 1, BINS);
	double room = 0, share = 0, fill, excess;

	for (int bin = first; bin < end; bin++)
		room += room_in(line, claimant, bin);
	fill = room > claimant->amount ? claimant->amount / room : 1;
	excess = claimant->claim == CLAIM_WORK ? MAX(claimant->amount - room, 0.0) : 0;
	for (int bin = first; bin < end; bin++) {
		double amount = fill * room_in(line, claimant, bin) +
				excess * overlap(claimant, bin) / (claimant->end - claimant->start);
		double part = amount / MAX(line->final_load[bin], 1.0);

		line->load[bin] += amount;
		share += part;
		*alone += REACHES(part, ALONE, 1) ? 1 : 0;
	}
	return share;
}

/* While its threads wait for each other's CPUs, the command is running. */
static void add_scaled(const struct analysis *analysis, const struct claimant *claimant,
		       double scale, struct activities *shares)
{
	for_each_activity(activity, &claimant->thread->activities)
	{
		struct activity share = *activity;

		share.ns = (uint64_t)((double)activity->ns * scale);
		if (share.part == BUDGET_IDLE)
			share.part = BUDGET_BLOCKED;
		if (share.kind == CAUSE_CPU && share.culprit) {
			share.part = BUDGET_RUNNING;
			share.culprit = NULL;
		}
		if (share.ns && claim_of(analysis, activity) == claimant->claim)
			*array_push(shares->at, shares->count) = share;
	}
}

uint64_t elapsed_divide(const struct analysis *analysis, struct activities *shares)
{
	autofree struct timeline *line = mem_alloc(1, sizeof(*line));
	size_t count = 0;
	autofree struct claimant *claimants = list_claimants(analysis, &count);
	double start = BINS, end = 0;

	array_for_each(claimant, claimants, count) {
		place_claim(line, claimant, &(double){ 0 });
		start = MIN(start, claimant->start);
		end = MAX(end, claimant->end);
	}
	memcpy(line->final_load, line->load, sizeof(line->load));
	memset(line->load, 0, sizeof(line->load));
	array_for_each(claimant, claimants, count) {
		double alone = 0, share = place_claim(line, claimant, &alone);

		claimant->thread->alone_ns +=
			(uint64_t)(alone / BINS * (double)analysis->length_ns);
		add_scaled(analysis, claimant, share / claimant->amount, shares);
	}
	return (uint64_t)(MAX(end - start, 0.0) / BINS * (double)analysis->length_ns);
}

#include "why/threads.h"

#include "data/sleeps/sleeps.h"
#include "util/text.h"

static int compare_ids(const char *a_host, const struct task_id *a, const char *b_host,
		       const struct task_id *b)
{
	return text_compare(a_host, b_host) ?: COMPARE(a->tid, b->tid) ?: COMPARE(a->start_ns, b->start_ns) ?: COMPARE(a->exec_id, b->exec_id);
}

static int compare_threads(const void *left, const void *right)
{
	const struct row *a = ((const struct thread *)left)->row;
	const struct row *b = ((const struct thread *)right)->row;

	return compare_ids(a->host, &a->task.id, b->host, &b->task.id) ?: row_compare_keys(a, b);
}

static int compare_stacks(const void *left, const void *right)
{
	const struct stack *a = *(const struct stack *const *)left;
	const struct stack *b = *(const struct stack *const *)right;

	return compare_ids(a->host, &a->task.id, b->host, &b->task.id);
}

/* Both tables are in the order of their tasks' keys. */
static void add_sleeps(struct analysis *analysis)
{
	struct thread *thread = analysis->threads, *end = thread + analysis->nr_threads;

	for_each_row(sleep, snapshot_sleeps(analysis->snapshot)) {
		while (thread < end && row_compare_owners(thread->row, sleep) < 0)
			thread++;
		if (thread < end && !row_compare_owners(thread->row, sleep) && sleep->latency)
			*array_push(thread->sleeps, thread->nr_sleeps) = sleep;
	}
}

static int compare_with_thread(const struct stack *stack, const struct thread *thread)
{
	return compare_ids(stack->host, &stack->task.id, thread->row->host, &thread->row->task.id);
}

static void add_stacks(struct analysis *analysis, const struct profile *profile)
{
	size_t first = 0, count = profile->nr_stacks;
	const struct stack **stacks = mem_alloc(count, sizeof(struct stack *));

	analysis->frames =
		(struct frames){ profile, .traits = mem_alloc(profile->nr_frames,
							      sizeof(struct frame_traits)) };
	for (size_t i = 0; i < count; i++)
		stacks[i] = profile->stacks[i];
	mem_sort(stacks, count, sizeof(struct stack *), compare_stacks);
	analysis->stacks = stacks;
	for_each_thread(thread, analysis)
	{
		while (first < count && compare_with_thread(stacks[first], thread) < 0)
			first++;
		thread->stacks = stacks + first;
		while (task_has_id(&thread->row->task) && first + thread->nr_stacks < count &&
		       !compare_with_thread(thread->stacks[thread->nr_stacks], thread))
			thread->nr_stacks++;
	}
}

static void add_runs(struct analysis *analysis, const struct events *runs)
{
	const struct snapshot *snapshot = analysis->snapshot;

	array_for_each(run, runs->at, runs->count) {
		struct thread *thread =
			thread_find(analysis, snapshot->several_hosts ? run->row.host : NULL,
				    run->row.task.id.tid, run->row.name);

		if (thread && (!thread->longest_run || run->self_ns > thread->longest_run->self_ns))
			thread->longest_run = run;
	}
}

static bool is_target(const struct why_request *request, const struct row *row)
{
	struct task task = row->task;

	task.chosen &= !request->is_own_filter;
	return !row->overflow && filter_allows_task(request->target, &task);
}

void analysis_init(struct analysis *analysis, const struct snapshot *snapshot,
		   const struct why_request *request)
{
	*analysis = (struct analysis){ snapshot, snapshot_length(snapshot),
				       .has_target = filter_picks_tasks(request->target) };
	for_each_row(row, snapshot_tasks(snapshot)) {
		*array_push(analysis->threads, analysis->nr_threads) = (struct thread){
			row, snapshot->blame ? blame_find_victim(snapshot->blame, row) : NULL,
			.is_target = analysis->has_target && is_target(request, row)
		};
	}
	add_sleeps(analysis);
	mem_sort(analysis->threads, analysis->nr_threads, sizeof(struct thread), compare_threads);
	if (snapshot->profile)
		add_stacks(analysis, snapshot->profile);
	if (request->runs)
		add_runs(analysis, request->runs);
}

void analysis_release(struct analysis *analysis)
{
	for_each_thread(thread, analysis)
	{
		free(thread->sleeps);
		activities_release(&thread->activities);
	}
	free(analysis->threads);
	free(analysis->stacks);
	free(analysis->frames.traits);
}

static int compare_tid(const struct thread *thread, const char *host, int tid)
{
	return text_compare(thread->row->host, host) ?: COMPARE(thread->row->task.id.tid, tid);
}

struct thread *thread_find(const struct analysis *analysis, const char *host, int tid,
			   const char *name)
{
	size_t low = 0, high = analysis->nr_threads;
	struct thread *last = NULL, *named = NULL;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (compare_tid(&analysis->threads[middle], host, tid) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (; tid != NO_ID && low < analysis->nr_threads &&
	       !compare_tid(&analysis->threads[low], host, tid);
	     low++) {
		last = &analysis->threads[low];
		named = text_compare(last->row->name, name) ? named : last;
	}
	return named ?: last;
}

struct thread *thread_of_waker(const struct analysis *analysis, const struct row *sleep)
{
	return thread_find(analysis, sleep->host, sleep->sleep.waker_tid, sleep->sleep.waker);
}

uint64_t stack_weight(const struct profile *profile, const struct stack *stack)
{
	uint64_t weight = stack->counts->period;

	for (size_t i = 1; stack->state != STATE_RUNNING && i < profile->events.count; i++)
		weight += stack->counts[i].period;
	return weight;
}

const struct frame *activity_place(const struct analysis *analysis, const struct activity *activity)
{
	return activity->place.depth ? analysis->frames.profile->frames[*activity->place.at] : NULL;
}

uint64_t activities_sum(const struct activities *list)
{
	uint64_t ns = 0;

	for_each_activity(activity, list) ns += activity->ns;
	return ns;
}

void activities_select(struct activities *into, const struct activities *from,
		       bool (*wanted)(const struct activity *, const void *), const void *context)
{
	for_each_activity(activity, from)
	{
		if (!wanted || wanted(activity, context))
			*array_push(into->at, into->count) = *activity;
	}
}

void activities_release(struct activities *list)
{
	free(list->at);
	*list = (struct activities){ 0 };
}

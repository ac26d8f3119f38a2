/* The longest sleeps, runs and waits of a window, with those that began in an earlier one. */
#include "data/sleeps/blocked.h"
#include "data/work/work.h"
#include "why/episodes/measure.h"
#include "why/split.h"
#include "why/thresholds.h"

#define MIN_NS (EPISODE_MIN_MS * NS_PER_MS / UNUSUAL_FACTOR)

/* A sleeper's stack is read soon after its sleep outlasts a window, or never. */
#define MAX_VERDICTS 3

struct verdict {
	enum cause_kind cause;
	bool is_stall;
	bool has_stack;
};

/* A thread that was asleep at a window's end, or that has not slept for a whole window. */
struct open_state {
	UT_hash_handle hh;
	struct open_key {
		uint64_t subject;
		uint64_t start_ns;
		int64_t tid;
	} key;
	struct subject_series *subject;
	struct sample sample;
	struct verdict verdict;
	unsigned int nr_verdicts;
};

static struct sample sample_of(const struct measuring *measuring, uint64_t start_ns, uint64_t ns)
{
	start_ns += measuring->shift_ns;
	return (struct sample){ { start_ns, start_ns + ns }, ns, ns, .peak_start_ns = start_ns };
}

static struct open_key key_of(const struct subject_series *subject, const struct thread *thread)
{
	return (struct open_key){ subject->id, thread->row->task.id.start_ns,
				  thread->row->task.id.tid };
}

static struct open_state *find_open(const struct measuring *measuring,
				    const struct subject_series *subject,
				    const struct thread *thread)
{
	struct open_key key = key_of(subject, thread);

	return hash_find(measuring->open, &key, sizeof(key));
}

uint64_t longest_open_since(const struct measuring *measuring, const struct subject_series *subject,
			    const struct thread *thread)
{
	const struct open_state *open = find_open(measuring, subject, thread);

	return open ? open->sample.time.start_ns : 0;
}

static void begin_open(struct measuring *measuring, struct subject_series *subject,
		       const struct thread *thread, struct sample sample, struct verdict verdict)
{
	struct open_key key = key_of(subject, thread);
	struct open_state *open = hash_get(measuring->open, key, &key, sizeof(key));

	open->subject = subject;
	open->sample = sample;
	open->verdict = verdict;
	open->nr_verdicts = measure_is_startup(measuring, subject, thread, sample.time.start_ns)
				    ? MAX_VERDICTS
				    : 0;
	open->verdict.is_stall &= !open->nr_verdicts;
}

static void extend(struct sample *sample, struct sample part)
{
	sample->time.end_ns = part.time.end_ns;
	sample->peak = sample->ns += part.ns;
}

static bool has_row(const struct activity *activity, const struct row *sleep)
{
	for (size_t i = 0; i < activity->nr_sleeps; i++) {
		if (activity->sleeps[i] == sleep)
			return true;
	}
	return false;
}

/* The row may mix idle sleeps with others, so those others must be able to hold its longest. */
static struct verdict judge(const struct measuring *measuring, struct thread *thread,
			    const struct row *sleep)
{
	struct verdict verdict = { 0 };
	uint64_t largest_ns = 0;

	for_each_activity(activity, thread_activities(&measuring->analysis, thread))
	{
		if (!has_row(activity, sleep))
			continue;
		verdict.has_stack |= activity->stack != NULL;
		if (activity->part == BUDGET_IDLE || activity->ns <= largest_ns ||
		    sleep_may_await_work(&sleep->sleep))
			continue;
		largest_ns = activity->ns;
		verdict.cause = activity->kind;
		verdict.is_stall = 2 * activity->ns >= sleep->latency->max_ns;
	}
	return verdict;
}

static void add_open_sleep(struct measuring *measuring, struct subject_series *subject,
			   struct thread *thread, const struct row *sleep)
{
	struct sample part =
		sample_of(measuring, sleep->latency->max_start_ns, sleep->latency->max_ns);
	struct open_state *open = find_open(measuring, subject, thread);

	if (!sleep->sleep.continued)
		begin_open(measuring, subject, thread, part, (struct verdict){ 0 });
	else if (open)
		extend(&open->sample, part);
	open = find_open(measuring, subject, thread);
	if (open && open->sample.ns >= MIN_NS && !open->verdict.has_stack &&
	    open->nr_verdicts++ < MAX_VERDICTS)
		open->verdict = judge(measuring, thread, sleep);
}

/*
 * A sleep that began before the first window has no known length. One whose wakeup was lost may be
 * several, unless it was seen open.
 */
static void add_ended_sleep(struct measuring *measuring, struct subject_series *subject,
			    struct thread *thread, const struct row *sleep)
{
	struct sample sample =
		sample_of(measuring, sleep->latency->max_start_ns, sleep->latency->max_ns);
	struct open_state *open =
		sleep->sleep.continued ? find_open(measuring, subject, thread) : NULL;
	struct verdict verdict, earlier = open ? open->verdict : (struct verdict){ 0 };

	if (open) {
		extend(&open->sample, sample);
		sample = open->sample;
		hash_delete(measuring->open, open, free);
	} else if (sleep->sleep.continued || sleep->sleep.waker_class == CLASS_UNKNOWN) {
		return;
	}
	if (sample.ns < MIN_NS ||
	    measure_is_startup(measuring, subject, thread, sample.time.start_ns))
		return;
	verdict = judge(measuring, thread, sleep);
	verdict = !verdict.has_stack && earlier.has_stack && earlier.is_stall ? earlier : verdict;
	sample.culprit = measure_waker(measuring, sleep);
	if (verdict.is_stall)
		series_add_longest(&measuring->table, subject, verdict.cause, sample);
}

/* Judging a sleep reorders the thread's rows. */
static void add_sleeps(struct measuring *measuring, struct subject_series *subject,
		       struct thread *thread)
{
	autofree const struct row **sleeps =
		mem_dup(thread->sleeps, thread->nr_sleeps * sizeof(struct row *));

	pointers_for_each(sleep, sleeps, thread->nr_sleeps) {
		if (!sleep->sleep.open)
			add_ended_sleep(measuring, subject, thread, sleep);
	}
	pointers_for_each(sleep, sleeps, thread->nr_sleeps) {
		if (sleep->sleep.open && row_is_cut_sleep(sleep))
			add_open_sleep(measuring, subject, thread, sleep);
	}
}

/* A run has no trace event until it ends. */
static void follow_run(struct measuring *measuring, struct subject_series *subject,
		       const struct thread *thread)
{
	const struct row *row = thread->row;
	struct open_state *open = find_open(measuring, subject, thread);
	bool was_running = open && open->verdict.cause == CAUSE_CPU && open->verdict.is_stall;
	struct sample part = { measuring->table.time, row->runtime_ns, row->runtime_ns,
			       .peak_start_ns = measuring->table.time.start_ns };

	if (was_running && row->wall.asleep_ns)
		hash_delete(measuring->open, open, free);
	else if (was_running)
		extend(&open->sample, part);
	else if (!row->wall.asleep_ns && row->runtime_ns && !row->exited)
		begin_open(measuring, subject, thread, part,
			   (struct verdict){ CAUSE_CPU, .is_stall = true });
}

static void add_wait(struct measuring *measuring, struct subject_series *subject,
		     const struct thread *thread)
{
	const struct stats *waits = thread->row->latency;
	struct sample sample;
	enum cause_kind cause;

	if (!waits || waits->max_ns < MIN_NS)
		return;
	sample = sample_of(measuring, waits->max_start_ns, waits->max_ns);
	sample.culprit = measure_wait_culprit(measuring, thread, true, &cause);
	series_add_longest(&measuring->table, subject, cause, sample);
}

/* A kernel thread sleeps and waits on behalf of others, who have episodes of their own. */
void longest_add_thread(struct measuring *measuring, struct subject_series *subject,
			struct thread *thread)
{
	if (measuring->analysis.snapshot->measured.sleeps && task_has_id(&thread->row->task))
		follow_run(measuring, subject, thread);
	if (thread->row->task.kernel_thread)
		return;
	add_wait(measuring, subject, thread);
	add_sleeps(measuring, subject, thread);
}

void longest_add_run(struct measuring *measuring, struct subject_series *subject,
		     const struct thread *thread, const struct trace_event *run)
{
	struct sample sample = sample_of(measuring, run->start_ns, run->end_ns - run->start_ns);
	struct open_state *open = find_open(measuring, subject, thread);

	if (open && open->verdict.cause == CAUSE_CPU && open->verdict.is_stall)
		hash_delete(measuring->open, open, free);
	sample.ns = sample.peak = run->self_ns;
	if (!measure_is_startup(measuring, subject, thread, sample.time.start_ns))
		series_add_longest(&measuring->table, subject, CAUSE_CPU, sample);
}

void longest_add_handlers(struct measuring *measuring)
{
	struct series_table *table = &measuring->table;

	for_each_row(row, snapshot_work(measuring->analysis.snapshot)) {
		if (is_interrupt_class(row->class) && !row->overflow && row->runtime)
			series_add_longest(table, series_subject(table, row, false),
					   CAUSE_INTERRUPTS,
					   sample_of(measuring, row->runtime->max_start_ns,
						     row->runtime->max_ns));
	}
}

void longest_finish(struct measuring *measuring)
{
	hash_for_each(open, measuring->open) {
		if (!open->verdict.is_stall)
			continue;
		series_add_longest(&measuring->table, open->subject, open->verdict.cause,
				   open->sample);
	}
	series_end_window(&measuring->table);
	hash_free(measuring->open, free);
}

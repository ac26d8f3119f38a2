/* The time that a subject lost in a window, however short its sleeps and waits were. */
#include "data/cpus/cpus.h"
#include "data/sleeps/blocked.h"
#include "data/work/work.h"
#include "why/episodes/measure.h"
#include "why/split.h"

static struct subject_series *all_tasks(struct measuring *measuring)
{
	struct row row = row_blank(CLASS_NONE);

	return series_subject(&measuring->table, &row, false);
}

/* A wait is counted whole in the window in which it ends, and as far as it has come before that. */
static uint64_t waited_within(const struct analysis *analysis, const struct thread *thread)
{
	const struct row *row = thread->row;
	const struct stats *waits = row->latency;
	uint64_t start_ns = analysis->snapshot->start_ns, ended_ns = waits ? waits->total_ns : 0;

	if (analysis->snapshot->measured.sleeps)
		return thread_wait_ns(analysis, thread);
	if (waits && waits->max_start_ns < start_ns)
		ended_ns -= MIN(start_ns - waits->max_start_ns, waits->max_ns);
	return ended_ns + MIN(row->waiting_ns, analysis->length_ns);
}

static uint64_t throttled_time(const struct victim *victim)
{
	uint64_t ns = 0;

	for (size_t i = 0; victim && i < victim->nr_culprits; i++)
		ns += victim->culprits[i].class == CLASS_THROTTLED
			      ? row_wait_ns(&victim->culprits[i])
			      : 0;
	return ns;
}

static void add_waits(struct measuring *measuring, struct subject_series *subject,
		      const struct thread *thread)
{
	uint64_t ns = waited_within(&measuring->analysis, thread);
	uint64_t throttled_ns = MIN(throttled_time(thread->victim), ns);
	enum cause_kind cause;
	uint64_t culprit = measure_wait_culprit(measuring, thread, false, &cause);

	series_add_time(&measuring->table, subject, CAUSE_THROTTLED, throttled_ns, culprit);
	series_add_time(&measuring->table, subject, CAUSE_RUNQUEUE, ns - throttled_ns, culprit);
	if (ns)
		series_add_time(&measuring->table, all_tasks(measuring), CAUSE_RUNQUEUE,
				ns - throttled_ns, 0);
}

/*
 * Short sleeps are too many to judge by their stacks. A stop also hits the threads that were idle,
 * so the sum of stops is not lost time; longest.c finds the long ones.
 */
static bool counts_as_lost(const struct sleep *sleep)
{
	return (sleep_is_imposed(sleep) && sleep->kind != SLEEP_STOPPED) ||
	       sleep_awaits_answer(sleep);
}

static bool began_at_startup(const struct measuring *measuring,
			     const struct subject_series *subject, const struct thread *thread)
{
	uint64_t since_ns = longest_open_since(measuring, subject, thread);

	return since_ns && measure_is_startup(measuring, subject, thread, since_ns);
}

/* Without sleeps no run has a known end, and only the CPU time can show a long one. */
void rates_add_thread(struct measuring *measuring, struct subject_series *subject,
		      const struct thread *thread)
{
	bool is_startup =
		measure_is_startup(measuring, subject, thread, measuring->table.time.start_ns);

	subject->has_runs |= measuring->analysis.snapshot->measured.sleeps;
	if (!is_startup)
		series_add_time(&measuring->table, subject, CAUSE_CPU, thread->row->runtime_ns, 0);
	if (thread->row->task.kernel_thread)
		return;
	add_waits(measuring, subject, thread);
	pointers_for_each(sleep, thread->sleeps, thread->nr_sleeps) {
		if (counts_as_lost(&sleep->sleep) &&
		    !(sleep->sleep.continued ? began_at_startup(measuring, subject, thread)
					     : is_startup))
			series_add_time(&measuring->table, subject,
					cause_of_sleep(sleep->sleep.kind), row_wait_ns(sleep),
					measure_waker(measuring, sleep));
	}
}

void rates_add_machine(struct measuring *measuring)
{
	const struct snapshot *window = measuring->analysis.snapshot;
	struct series_table *table = &measuring->table;
	struct subject_series *all = all_tasks(measuring);

	for_each_cpu_time(cpu, window)
		series_add_time(table, all, CAUSE_STEAL, cpu->steal_ns, 0);
	for_each_row(row, snapshot_work(window)) {
		struct subject_series *handler;

		if (!is_interrupt_class(row->class) || row->overflow)
			continue;
		handler = series_subject(table, row, false);
		handler->machine = all;
		series_add_time(table, handler, CAUSE_INTERRUPTS, row->cpu_ns, 0);
	}
}

#include "why/episodes/measure.h"

#include "why/thresholds.h"

uint64_t measure_wait_culprit(const struct measuring *measuring, const struct thread *thread,
			      bool of_worst, enum cause_kind *cause)
{
	const struct victim *victim = thread->victim;
	const struct row *largest = NULL;
	uint64_t largest_ns = 0;

	for (size_t i = 0; victim && i < victim->nr_culprits; i++) {
		const struct row *culprit = &victim->culprits[i];
		uint64_t ns = of_worst ? culprit->in_worst_ns : row_wait_ns(culprit);

		largest = ns > largest_ns ? culprit : largest;
		largest_ns = MAX(ns, largest_ns);
	}
	*cause = largest && largest->class == CLASS_THROTTLED ? CAUSE_THROTTLED : CAUSE_RUNQUEUE;
	return largest ? subject_id(largest, measuring->table.host) : 0;
}

uint64_t measure_waker(const struct measuring *measuring, const struct row *sleep)
{
	const struct thread *waker = thread_of_waker(&measuring->analysis, sleep);

	return waker ? subject_id(waker->row, measuring->table.host) : 0;
}

bool measure_is_startup(const struct measuring *measuring, const struct subject_series *subject,
			const struct thread *thread, uint64_t ns)
{
	uint64_t born_ns = thread->row->task.id.process_start_ns;

	return born_ns && ns - measuring->shift_ns < born_ns + STARTUP_MS * NS_PER_MS &&
	       ns < subject->life.start_ns + measuring->table.unit_ns + STARTUP_MS * NS_PER_MS;
}

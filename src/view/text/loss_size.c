#include "view/text/loss_size.h"

#include "data/blame/blame.h"
#include "data/profile/profile.h"
#include "data/sleeps/sleeps.h"
#include "data/totals.h"
#include "util/text.h"

#define MINOR_PERCENT 0.1

static struct loss_size share(uint64_t part, uint64_t whole, const char *name)
{
	return (struct loss_size){ part && whole ? name : NULL, percent_of(part, whole), 0 };
}

static struct loss_size time_share(uint64_t ns, uint64_t whole_ns, const char *name)
{
	struct loss_size size = share(ns, whole_ns, name);

	size.ns = ns;
	return size;
}

static struct loss_size greater(struct loss_size a, struct loss_size b)
{
	return b.percent > a.percent ? b : a;
}

static struct loss_size of_cpu_time(const struct snapshot *snapshot, uint64_t ns)
{
	uint64_t whole_ns = 0;

	for_each_cpu_time(cpu, snapshot)
		whole_ns += snapshot_cpu_length(snapshot, cpu);
	return time_share(ns, whole_ns, "CPU time");
}

static struct loss_size of_overflow_rows(const struct snapshot *snapshot, unsigned int classes)
{
	uint64_t cpu_ns = 0, all_cpu_ns = 0, wait_ns = 0, all_wait_ns = 0;

	snapshot_for_each_row(row, snapshot) {
		all_cpu_ns += row->cpu_ns;
		all_wait_ns += row_wait_ns(row);
		if (row->overflow && (classes & CLASS_BIT(row->class))) {
			cpu_ns += row->cpu_ns;
			wait_ns += row_wait_ns(row);
		}
	}
	return greater(time_share(cpu_ns, all_cpu_ns, "the rows' time"),
		       time_share(wait_ns, all_wait_ns, "the waiting"));
}

static struct loss_size of_culprits(const struct blame *blame, enum row_class class,
				    const char *name)
{
	uint64_t ns = 0, whole_ns = 0;

	for (size_t i = 0; blame && i < blame->nr_victims; i++) {
		const struct victim *victim = &blame->victims[i];

		whole_ns += row_wait_ns(&victim->row);
		array_for_each(culprit, victim->culprits, victim->nr_culprits) {
			if (culprit->class == class && !text_compare(culprit->name, name))
				ns += row_wait_ns(culprit);
		}
	}
	return time_share(ns, whole_ns, "the delay");
}

static struct loss_size of_wakers(const struct snapshot *snapshot, const char *name)
{
	uint64_t ns = 0, whole_ns = 0;

	for_each_row(row, snapshot_sleeps(snapshot)) {
		whole_ns += row_wait_ns(row);
		if (row->sleep.waker_class == CLASS_UNKNOWN &&
		    !text_compare(row->sleep.waker, name))
			ns += row_wait_ns(row);
	}
	return time_share(ns, whole_ns, "the time asleep");
}

/* If `absent`, the lost samples are not in the profile, and so are added to its total. */
static struct loss_size of_samples(const struct profile *profile, uint64_t count, bool absent)
{
	uint64_t whole = 0;

	for (size_t event = 0; profile && event < profile->events.count; event++)
		whole += profile_total(profile, event).samples;
	return share(count, profile && absent ? whole + count : whole, "the samples");
}

static struct loss_size of_events(const struct snapshot *snapshot, enum row_class class,
				  uint64_t count, const char *name)
{
	uint64_t whole = 0;

	snapshot_for_each_row(row, snapshot) {
		const struct stats *stats = row->latency ?: row->runtime;

		whole += row->class == class && stats ? stats->count : 0;
	}
	return share(count, whole, name);
}

static struct loss_size measure(const struct snapshot *snapshot, enum loss loss, uint64_t count)
{
	switch (loss) {
	case LOSS_TASK_TABLE:
		return of_overflow_rows(snapshot, CLASS_BIT(CLASS_TASK));
	case LOSS_WORK_TABLE:
		return of_overflow_rows(snapshot, CLASSES_WORK);
	case LOSS_FOLDED_ROWS:
		return greater(of_overflow_rows(snapshot, CLASSES_ALL),
			       of_culprits(snapshot->blame, CLASS_TASK, ROW_OVERFLOW));
	case LOSS_PAIR_TABLE:
		return of_culprits(snapshot->blame, CLASS_UNKNOWN, ROW_OVERFLOW);
	case LOSS_UNSPLIT:
	case LOSS_COSTLY:
		return of_culprits(snapshot->blame, CLASS_UNKNOWN, ROW_UNKNOWN);
	case LOSS_SLEEP_TABLE:
		return of_wakers(snapshot, ROW_OVERFLOW);
	case LOSS_WAKEUPS:
		return of_wakers(snapshot, ROW_UNKNOWN);
	case LOSS_TASK_HIST:
		return of_events(snapshot, CLASS_TASK, count, "the waits");
	case LOSS_QUEUE_TABLE:
	case LOSS_QUEUERS:
		return of_events(snapshot, CLASS_WORKQUEUE, count, "the work items");
	case LOSS_FOLDED_SAMPLES:
	case LOSS_STACK_TABLE:
	case LOSS_DENIED:
	case LOSS_STACK_DUMPS:
	case LOSS_BRANCHES:
		return of_samples(snapshot->profile, count, false);
	case LOSS_MISSED_SAMPLES:
	case LOSS_MORE_EVENTS:
		return of_samples(snapshot->profile, count, true);
	case LOSS_MULTIPLEXED:
	case LOSS_UNSEEN:
		return of_cpu_time(snapshot, count * NS_PER_MS);
	case LOSS_UNWRITTEN:
		return time_share(count * NS_PER_MS, snapshot_length(snapshot) + count * NS_PER_MS,
				  "the time");
	default:
		return of_cpu_time(snapshot, snapshot->lost_ns[loss]);
	}
}

/* A loss is counted before filtering, so its share can exceed 100%. It is then unknown. */
struct loss_size loss_size_of(const struct snapshot *snapshot, enum loss loss)
{
	struct loss_size size = snapshot->lost[loss] ? measure(snapshot, loss, snapshot->lost[loss])
						     : (struct loss_size){ 0 };

	size.whole = size.percent <= 100 ? size.whole : NULL;
	return size;
}

/* A full task table is never minor: it also loses waits and work items, which no row shows. */
bool loss_is_minor(const struct snapshot *snapshot, enum loss loss)
{
	struct loss_size size = loss_size_of(snapshot, loss);

	return size.whole && size.percent < MINOR_PERCENT && loss != LOSS_TASK_TABLE;
}

#include "why/episodes/group.h"

#include "util/text.h"
#include "why/shares.h"
#include "why/thresholds.h"

/* Each is compared with those before it, and only the costliest can begin an episode. */
#define MAX_OUTLIERS 2048

struct group {
	struct outliers members; /* the costliest first */
};

static const struct subject_series *subject_of(const struct outlier *outlier)
{
	return outlier->series->subject;
}

static enum episode_kind kind_of(const struct outlier *outlier)
{
	enum cause_kind cause = outlier->series->cause;

	if (cause_kind_is_sleep(cause))
		return EPISODE_STALL;
	if (cause == CAUSE_CPU)
		return EPISODE_LONG_RUN;
	if (cause == CAUSE_INTERRUPTS)
		return outlier->series->measure == MEASURE_RATE ? EPISODE_STORM : EPISODE_LONG_RUN;
	return cause == CAUSE_THROTTLED ? EPISODE_THROTTLING : EPISODE_WAITING;
}

static bool is_of_all_tasks(const struct outlier *outlier)
{
	return !subject_of(outlier)->row.class;
}

/* A storm keeps tasks waiting, and ksoftirqd running. */
static bool may_follow_storm(const struct outlier *outlier)
{
	const struct row *row = &subject_of(outlier)->row;

	return kind_of(outlier) == EPISODE_WAITING || row->class != CLASS_TASK ||
	       row->task.kernel_thread;
}

/* Whether `a` may be a part or an effect of `b`. */
static bool follows_from(const struct outlier *a, const struct outlier *b)
{
	if (a->sum.culprit == subject_of(b)->id)
		return true;
	if (kind_of(a) != kind_of(b))
		return (kind_of(a) == EPISODE_WAITING || kind_of(a) == EPISODE_LONG_RUN) &&
		       kind_of(b) != EPISODE_STALL &&
		       (is_of_all_tasks(a) || subject_of(a) == subject_of(b) ||
			(kind_of(b) == EPISODE_STORM && may_follow_storm(a)));
	if (kind_of(a) == EPISODE_STORM || kind_of(a) == EPISODE_WAITING)
		return true;
	return (subject_of(a) == subject_of(b) && a->series->cause == b->series->cause) ||
	       (a->sum.culprit && a->sum.culprit == b->sum.culprit);
}

/* A burst of an hour does not swallow each stall that falls in it. */
static bool are_related(const struct outlier *a, const struct outlier *b)
{
	uint64_t a_ns = MAX(interval_length(a->sum.time), NS_PER_S);
	uint64_t b_ns = MAX(interval_length(b->sum.time), NS_PER_S);
	bool is_small_effect = kind_of(a_ns < b_ns ? a : b) == EPISODE_WAITING;

	return interval_overlap(a->sum.time, b->sum.time) &&
	       !text_compare(subject_of(a)->row.host, subject_of(b)->row.host) &&
	       (kind_of(a) == kind_of(b) || is_small_effect ||
		MIN(a_ns, b_ns) * UNUSUAL_FACTOR >= MAX(a_ns, b_ns)) &&
	       (follows_from(a, b) || follows_from(b, a));
}

static bool belongs_to(const struct outlier *outlier, const struct group *group)
{
	array_for_each(member, group->members.at, group->members.count) {
		if (are_related(outlier, member))
			return true;
	}
	return false;
}

/* A sleeper was only waiting for its waker, and a thread that runs for long also waits for a CPU.
 */
static bool is_effect_of(const struct outlier *outlier, const struct outlier *other)
{
	if (subject_of(other) == subject_of(outlier))
		return outlier->is_own_demand && kind_of(other) == EPISODE_LONG_RUN;
	return kind_of(outlier) == EPISODE_STALL && outlier->sum.culprit == subject_of(other)->id &&
	       REACHES(interval_overlap(outlier->sum.time, other->sum.time), WAKER_ACTIVITY_MIN,
		       interval_length(outlier->sum.time));
}

static bool is_effect(const struct outlier *outlier, const struct group *group)
{
	array_for_each(member, group->members.at, group->members.count) {
		if (is_effect_of(outlier, member))
			return true;
	}
	return false;
}

static int rank_of(const struct outlier *outlier, const struct group *group)
{
	if (is_of_all_tasks(outlier) && outlier->series->cause != CAUSE_STEAL)
		return 1;
	if (is_effect(outlier, group))
		return 0;
	return kind_of(outlier) == EPISODE_STORM	? 4
	       : kind_of(outlier) == EPISODE_THROTTLING ? 3
							: 2;
}

/*
 * A single sleep or wait has exact times, which a rate lacks. Computing is not all lost time. A
 * stop hits all threads of a process alike, so the most active one stands for them.
 */
static uint64_t weight_of(const struct outlier *outlier)
{
	uint64_t weight = outlier->sum.ns / (outlier->series->measure == MEASURE_RATE ? 2 : 1);

	if (outlier->series->cause == CAUSE_STOPPED)
		return subject_of(outlier)->active_windows;
	return outlier->series->cause == CAUSE_CPU ? weight / 100 * CPU_YIELDS_TO_PERCENT : weight;
}

static const struct outlier *leader_of(const struct group *group)
{
	const struct outlier *leader = group->members.at;

	array_for_each(member, group->members.at, group->members.count) {
		if ((COMPARE(rank_of(member, group), rank_of(leader, group))
			     ?: COMPARE(weight_of(member), weight_of(leader))) > 0)
			leader = member;
	}
	return leader;
}

static struct row pooled(struct row row, struct names *names)
{
	row_pool_strings(&row, names);
	return row;
}

static void list_held_up(struct episode *episode, const struct group *group,
			 const struct outlier *leader, struct names *names)
{
	const struct subject_series *listed[MAX_HELD_UP + 1] = { subject_of(leader) };
	size_t count = 0;

	array_for_each(member, group->members.at, group->members.count) {
		const struct subject_series *subject = subject_of(member);
		bool is_new = subject->row.class == CLASS_TASK &&
			      kind_of(member) != EPISODE_LONG_RUN &&
			      (member->series->cause != CAUSE_STOPPED ||
			       row_compare_programs(&subject->row, &subject_of(leader)->row));

		for (size_t i = 0; i <= count; i++)
			is_new &= listed[i] != subject;
		if (!is_new || count == MAX_HELD_UP)
			continue;
		episode->held_up[count] =
			(struct share){ pooled(subject->row, names), member->sum.ns, 1 };
		episode->held_up[count].row.task.id = NO_TASK_ID;
		listed[++count] = subject;
	}
}

static struct episode episode_of(const struct group *group, struct names *names)
{
	const struct outlier *leader = leader_of(group);
	const struct sample *sum = &leader->sum;
	struct episode episode = { kind_of(leader),
				   sum->time.start_ns,
				   sum->time.end_ns,
				   sum->ns,
				   group->members.at->sum.ns,
				   .cause = leader->series->cause,
				   pooled(subject_of(leader)->row, names) };

	if (leader->series->measure == MEASURE_LONGEST)
		episode.worst =
			(struct interval){ sum->peak_start_ns, sum->peak_start_ns + sum->peak };
	list_held_up(&episode, group, leader, names);
	return episode;
}

static int costliest_first(const void *left, const void *right)
{
	const struct outlier *a = left, *b = right;

	return COMPARE(b->sum.ns, a->sum.ns) ?: COMPARE(a->sum.time.start_ns, b->sum.time.start_ns) ?: COMPARE(subject_of(a)->id, subject_of(b)->id);
}

static bool is_demand(const struct outlier *outlier)
{
	return outlier->series->cause == CAUSE_CPU && outlier->series->measure == MEASURE_RATE &&
	       subject_of(outlier)->has_runs;
}

/*
 * A busy server that loses its CPU stops sleeping, which is a long run too. Only the rate of its
 * CPU time tells whether the run caused the waits. The outliers of one subject must be adjacent.
 */
static void apply_demand(struct outliers *outliers)
{
	struct outlier *first = outliers->at, *end = first + outliers->count;
	size_t kept = 0;

	array_for_each(wait, outliers->at, outliers->count) {
		first = subject_of(first) == subject_of(wait) ? first : wait;
		for (struct outlier *other = first;
		     other < end && subject_of(other) == subject_of(wait); other++)
			wait->is_own_demand |= kind_of(wait) == EPISODE_WAITING &&
					       is_demand(other) &&
					       interval_overlap(wait->sum.time, other->sum.time);
	}
	array_for_each(outlier, outliers->at, outliers->count) {
		if (!is_demand(outlier))
			outliers->at[kept++] = *outlier;
	}
	outliers->count = kept;
}

DEFINE_ORDER(by_start, struct episode, start_ns)

/* An episode costs as much as its costliest member, so the first groups are the ones to keep. */
struct episodes group_outliers(struct outliers *outliers)
{
	struct group groups[MAX_EPISODES] = { 0 };
	struct episodes episodes = { 0 };

	apply_demand(outliers);
	mem_sort(outliers->at, outliers->count, sizeof(*outliers->at), costliest_first);
	array_for_each(outlier, outliers->at, MIN(outliers->count, MAX_OUTLIERS)) {
		struct group *group = groups;

		while (group < groups + MAX_EPISODES && group->members.count &&
		       !belongs_to(outlier, group))
			group++;
		if (group < groups + MAX_EPISODES)
			*array_push(group->members.at, group->members.count) = *outlier;
	}
	array_for_each(group, groups, MAX_EPISODES) {
		if (group->members.count)
			*array_push(episodes.at, episodes.count) =
				episode_of(group, &episodes.names);
		free(group->members.at);
	}
	mem_sort(episodes.at, episodes.count, sizeof(*episodes.at), by_start);
	return episodes;
}

static int highest_rank_first(const void *left, const void *right)
{
	const struct episode *a = left, *b = right;

	return COMPARE(b->rank_ns, a->rank_ns) ?: by_start(a, b);
}

void group_merge(struct episodes *into, struct episodes from)
{
	struct names names = { 0 };

	array_for_each(episode, from.at, from.count)
		*array_push(into->at, into->count) = *episode;
	mem_sort(into->at, into->count, sizeof(*into->at), highest_rank_first);
	into->count = MIN(into->count, MAX_EPISODES);
	mem_sort(into->at, into->count, sizeof(*into->at), by_start);
	array_for_each(episode, into->at, into->count) {
		row_pool_strings(&episode->victim, &names);
		for (size_t i = 0; i < MAX_HELD_UP && episode->held_up[i].ns; i++)
			row_pool_strings(&episode->held_up[i].row, &names);
	}
	names_free(&into->names);
	into->names = names;
	into->were_sought |= from.were_sought;
	episodes_release(&from);
}

#include "why/episodes/unusual.h"

#include "why/thresholds.h"

/* The smaller stretches of a series cannot be among the episodes that cost most. */
#define MAX_TRIED (2 * (size_t)MAX_EPISODES)

struct samples {
	struct sample *at;
	size_t count;
};

DEFINE_ORDER(by_start, struct sample, time.start_ns)
DEFINE_ORDER(by_peak, struct sample, peak)

static int costliest_first(const void *left, const void *right)
{
	return COMPARE(((const struct sample *)right)->ns, ((const struct sample *)left)->ns)
		       ?: by_start(left, right);
}

static int compare_numbers(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* A handler is judged by all windows of its machine, including those in which it did not run. */
static const struct subject_series *baseline_of(const struct series *series)
{
	return series->subject->machine ?: series->subject;
}

/* The size that the subject reaches even in its calmest windows. One long run does not set that. */
static uint64_t calm_size(struct series *series)
{
	uint64_t active = baseline_of(series)->active_windows, windows = 0;
	size_t count = series->nr_samples;

	mem_sort(series->samples, count, sizeof(struct sample), by_peak);
	if (count && series->measure == MEASURE_LONGEST)
		active -= MIN(series->samples[--count].windows, active);
	while (count--) {
		windows += series->samples[count].windows;
		if (!REACHES(active - MIN(windows, active), BASELINE_MIN, active))
			return series->samples[count].peak;
	}
	return 0;
}

static bool is_storm(const struct sample *sample, uint64_t min_size)
{
	return sample->peak >= min_size && !sample->is_spread;
}

/* A storm may fill only a small part of the windows in which it begins and ends. */
static bool borders_storm(const struct series *series, const struct sample *sample,
			  uint64_t min_size)
{
	const struct sample *last = series->samples + series->nr_samples - 1;

	if (sample->windows > 1)
		return false;
	if (sample > series->samples && is_storm(sample - 1, min_size) &&
	    sample_is_continued(sample - 1, sample))
		return true;
	return sample < last && is_storm(sample + 1, min_size) &&
	       sample_is_continued(sample, sample + 1);
}

/* Joins the samples that stand out from the calm windows, and are close in time. */
static struct samples list_stretches(struct series *series)
{
	uint64_t min_size = MAX(series_min_size(series), UNUSUAL_FACTOR * calm_size(series));
	struct samples list = { 0 };

	mem_sort(series->samples, series->nr_samples, sizeof(struct sample), by_start);
	array_for_each(sample, series->samples, series->nr_samples) {
		if (sample->peak < min_size ||
		    (sample->is_spread && !borders_storm(series, sample, min_size)))
			continue;
		if (list.count && sample_is_continued(&list.at[list.count - 1], sample))
			sample_add(&list.at[list.count - 1], sample);
		else
			*array_push(list.at, list.count) = *sample;
	}
	return list;
}

/* Compares the stretch with the subject's other windows. */
static bool is_rare(const struct series *series, const struct sample *stretch)
{
	uint64_t active = baseline_of(series)->active_windows, similar = 0;
	uint64_t others = active - MIN(stretch->windows, active);

	array_for_each(sample, series->samples, series->nr_samples) {
		if (sample->peak * UNUSUAL_FACTOR > stretch->peak &&
		    !interval_overlap(sample->time, stretch->time))
			similar += sample->windows;
	}
	return others >= MIN_BASELINE_WINDOWS && !REACHES(similar, BASELINE_MIN, others);
}

/* A sleep is a stall however long it lasts, but load that leaves little of a life is steady. */
static bool is_steady(const struct series *series, const struct sample *stretch)
{
	uint64_t life_ns = interval_length(baseline_of(series)->life);

	return (series->measure == MEASURE_RATE || !cause_kind_is_sleep(series->cause)) &&
	       !REACHES(life_ns - MIN(interval_length(stretch->time), life_ns), BASELINE_MIN,
			life_ns);
}

/* Whether stretches of about this size come at even distances, for most of the subject's life. */
static bool is_periodic(const struct series *series, const struct samples *all,
			const struct sample *stretch)
{
	autofree uint64_t *periods = NULL;
	const struct sample *previous = NULL;
	uint64_t median_ns, slack_ns, covered_ns = 0;
	size_t count = 0;

	array_for_each(other, all->at, all->count) {
		if (2 * other->peak < stretch->peak)
			continue;
		if (previous)
			*array_push(periods, count) =
				other->time.start_ns - previous->time.start_ns;
		previous = other;
	}
	if (!count || count + 1 < MIN_PERIODS)
		return false;
	mem_sort(periods, count, sizeof(*periods), compare_numbers);
	median_ns = periods[count / 2];
	slack_ns = median_ns / 8 + (series->measure == MEASURE_RATE ? NS_PER_S : 0);
	array_for_each(ns, periods, count)
		covered_ns += *ns + slack_ns >= median_ns && *ns <= median_ns + slack_ns ? *ns : 0;
	return REACHES(covered_ns, PERIODIC_MIN, interval_length(baseline_of(series)->life));
}

/* These sleeps are a thread's own choice, or its wait for work, unless they stop an event loop. */
static bool may_be_intended(const struct series *series)
{
	const struct subject_series *subject = series->subject;

	return (series->cause == CAUSE_TIMER || series->cause == CAUSE_CHILD) &&
	       !REACHES(subject->polling_ns, EVENT_LOOP_MIN, interval_length(subject->life));
}

void unusual_find(struct series *series, struct interval chosen, struct outliers *found)
{
	struct samples stretches = list_stretches(series);
	autofree struct sample *by_time = stretches.at;
	autofree struct sample *by_cost = mem_dup(by_time, stretches.count * sizeof(*by_time));
	size_t tried = 0;

	if (may_be_intended(series))
		return;
	mem_sort(by_cost, stretches.count, sizeof(*by_cost), costliest_first);
	array_for_each(stretch, by_cost, stretches.count) {
		if (interval_overlap(stretch->time, chosen) && tried++ < MAX_TRIED &&
		    stretch->ns >= EPISODE_MIN_MS * NS_PER_MS && is_rare(series, stretch) &&
		    !is_steady(series, stretch) && !is_periodic(series, &stretches, stretch))
			*array_push(found->at, found->count) =
				(struct outlier){ series, .sum = *stretch };
	}
}

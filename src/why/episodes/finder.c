/* Feeds windows to the series on one clock, and says which windows each episode touches. */
#include "data/sleeps/blocked.h"
#include "util/text.h"
#include "why/episodes/group.h"
#include "why/episodes/measure.h"
#include "why/thresholds.h"

/* Its own writes and the symbols that it reads hold nobody up, unless as a culprit. */
#define OWN_NAME "kwork"

/* --time takes the windows whose midpoints it covers, so its ends may be off by nearly a half. */
#define ROUNDING_PERCENT 40

struct window {
	struct interval time;
	struct instant start; /* on its own clocks */
	const char *host;
};

struct episode_finder {
	struct measuring measuring;
	struct events *runs; /* whose window has not come yet */
	struct window *windows;
	size_t nr_windows;
	struct interval chosen; /* which episodes must overlap */
	struct names names;
	struct traits_cache traits;
	const char *host; /* of the first window */
	const char *boot;
	uint64_t wall_offset_ns; /* of the latest window on that clock */
	bool clock_was_set;
	size_t max_bytes;
	struct episodes earlier; /* of the windows that were forgotten to stay within that */
};

struct episode_finder *finder_new(size_t max_bytes)
{
	struct episode_finder *finder = mem_alloc(1, sizeof(*finder));

	finder->chosen.end_ns = UINT64_MAX;
	finder->max_bytes = max_bytes;
	return finder;
}

static void forget_windows(struct episode_finder *finder)
{
	longest_finish(&finder->measuring);
	series_release(&finder->measuring.table);
	finder->measuring = (struct measuring){ 0 };
	finder->nr_windows = 0;
}

void finder_free(struct episode_finder *finder)
{
	forget_windows(finder);
	events_free(finder->runs);
	episodes_release(&finder->earlier);
	names_free(&finder->names);
	free(finder->windows);
	free(finder);
}

static void keep_run(struct episode_finder *finder, const struct trace_event *run)
{
	events_add(&finder->runs, &(struct trace_event){ run->row, run->start_ns, run->end_ns,
							 run->wall_ns, .self_ns = run->self_ns });
}

/* Files that overlap have the same events, and those come one after the other. */
static bool is_repeated(const struct events *runs, const struct trace_event *run)
{
	const struct trace_event *last = runs ? &runs->at[runs->count - 1] : NULL;

	return last && last->start_ns == run->start_ns &&
	       last->row.task.id.tid == run->row.task.id.tid;
}

void finder_add_events(struct episode_finder *finder, const struct events *events)
{
	array_for_each(event, events->at, events->count) {
		if (event->row.class == CLASS_TASK && event->state == STATE_RUNNING &&
		    !event->lost && !is_repeated(finder->runs, event))
			keep_run(finder, event);
	}
}

static bool is_on_first_clock(const struct episode_finder *finder, const struct snapshot *window)
{
	return !finder->host || (!text_compare(finder->host, window->host) &&
				 !text_compare(finder->boot, window->boot));
}

/* Only the wall clock links the monotonic clocks of two boots. */
static uint64_t shift_of(const struct episode_finder *finder, const struct snapshot *window)
{
	return is_on_first_clock(finder, window)
		       ? 0
		       : window->wall_ns - finder->wall_offset_ns - window->start_ns;
}

void finder_align(const struct episode_finder *finder, struct snapshot *snapshot)
{
	snapshot_shift_clock(snapshot, shift_of(finder, snapshot));
}

static void begin_window(struct episode_finder *finder, const struct snapshot *window)
{
	struct series_table *table = &finder->measuring.table;
	uint64_t shift_ns = finder->measuring.shift_ns = shift_of(finder, window);
	uint64_t offset_ns = snapshot_wall_ns(window, window->end_ns) - window->end_ns;

	if (!finder->host) {
		finder->host = names_add(&finder->names, window->host);
		finder->boot = names_add(&finder->names, window->boot);
	}
	if (is_on_first_clock(finder, window)) {
		finder->clock_was_set |=
			window->nr_steps ||
			(finder->nr_windows &&
			 is_clock_step((int64_t)(offset_ns - finder->wall_offset_ns)));
		finder->wall_offset_ns = offset_ns;
	}
	series_begin_window(
		table, (struct interval){ window->start_ns + shift_ns, window->end_ns + shift_ns },
		window->host);
	*array_push(finder->windows, finder->nr_windows) =
		(struct window){ table->time, { window->start_ns, window->wall_ns }, table->host };
}

/* As when a recording is read together with a save of it. */
static bool was_seen(const struct episode_finder *finder, const struct snapshot *window)
{
	uint64_t middle_ns = window->start_ns + (window->end_ns - window->start_ns) / 2;

	for (size_t i = finder->nr_windows; i--;) {
		if (!text_compare(finder->windows[i].host, window->host))
			return middle_ns + shift_of(finder, window) <
			       finder->windows[i].time.end_ns;
	}
	return false;
}

static bool is_polling(const struct thread *thread)
{
	pointers_for_each(row, thread->sleeps, thread->nr_sleeps) {
		if (!row->sleep.open && sleep_awaits_events(&row->sleep))
			return true;
	}
	return false;
}

/* NULL if the thread can have no episode. */
static struct subject_series *subject_of(struct measuring *measuring, const struct thread *thread)
{
	const struct row *row = thread->row;

	if (row->overflow || (measuring->analysis.has_target && !thread->is_target) ||
	    !text_compare(row->task.process ?: row->name, OWN_NAME))
		return NULL;
	return series_subject(&measuring->table, row, is_polling(thread));
}

static void add_runs(struct episode_finder *finder, const struct snapshot *window)
{
	uint64_t end_wall_ns = snapshot_wall_ns(window, window->end_ns);
	struct measuring *measuring = &finder->measuring;
	struct events *runs = finder->runs;

	finder->runs = NULL;
	for (size_t i = 0; runs && i < runs->count; i++) {
		const struct trace_event *run = &runs->at[i];
		bool is_inside = run->end_ns > window->start_ns && run->end_ns <= window->end_ns &&
				 !text_compare(run->row.host ?: window->host, window->host);
		const struct thread *thread = thread_find(&measuring->analysis, NULL,
							  run->row.task.id.tid, run->row.name);
		struct subject_series *subject =
			is_inside && thread ? subject_of(measuring, thread) : NULL;

		if (subject)
			longest_add_run(measuring, subject, thread, run);
		else if (!is_inside && event_end_wall_ns(run) + NS_PER_S > end_wall_ns)
			keep_run(finder, run);
	}
	events_free(runs);
}

/* A time of day is easier to read, but may come twice if the clock was set. */
static struct moment moment_of(const struct episode_finder *finder, const struct window *window,
			       uint64_t offset_ns)
{
	bool is_wall = !finder->clock_was_set && wall_is_known(window->start.wall_ns);
	uint64_t ns = (is_wall ? window->start.wall_ns : window->start.monotonic_ns) + offset_ns;
	uint64_t unit_ns = NS_PER_S;

	while (unit_ns > NS_PER_MS && REACHES(MIN(ns % unit_ns, unit_ns - ns % unit_ns), ROUNDING,
					      interval_length(window->time)))
		unit_ns /= 10;
	return (struct moment){ is_wall ? MOMENT_WALL : MOMENT_MONOTONIC,
				(ns + unit_ns / 2) / unit_ns * unit_ns };
}

static void set_span(const struct episode_finder *finder, struct episode *episode)
{
	struct interval time = { episode->start_ns, episode->end_ns };
	const struct window *first = NULL, *last = finder->windows;

	array_for_each(window, finder->windows, finder->nr_windows) {
		if (interval_overlap(window->time, time) &&
		    !text_compare(window->host, episode->victim.host)) {
			first = first ?: window;
			last = window;
		}
	}
	episode->span.start = moment_of(finder, first ?: last, 0);
	episode->span.stop = moment_of(finder, last, interval_length(last->time));
}

static struct episodes list_episodes(struct episode_finder *finder)
{
	struct outliers outliers = { 0 };
	struct episodes episodes;

	longest_finish(&finder->measuring);
	hash_for_each(subject, finder->measuring.table.subjects) {
		for (struct series *series = subject->series; series; series = series->next)
			unusual_find(series, finder->chosen, &outliers);
	}
	episodes = group_outliers(&outliers);
	episodes.were_sought = finder->nr_windows > MIN_BASELINE_WINDOWS;
	array_for_each(episode, episodes.at, episodes.count)
		set_span(finder, episode);
	free(outliers.at);
	return episodes;
}

static void make_room(struct episode_finder *finder)
{
	if (finder->measuring.table.bytes + finder->nr_windows * sizeof(struct window) <
	    finder->max_bytes)
		return;
	group_merge(&finder->earlier, list_episodes(finder));
	forget_windows(finder);
}

void finder_add_window(struct episode_finder *finder, const struct snapshot *window,
		       const struct filter *target)
{
	struct measuring *measuring = &finder->measuring;

	if (was_seen(finder, window))
		return;
	make_room(finder);
	begin_window(finder, window);
	analysis_init(&measuring->analysis, window, &(struct why_request){ .target = target });
	measuring->analysis.frames.cache = &finder->traits;
	add_runs(finder, window);
	for_each_thread(thread, &measuring->analysis)
	{
		struct subject_series *subject = subject_of(measuring, thread);

		if (!subject)
			continue;
		rates_add_thread(measuring, subject, thread);
		longest_add_thread(measuring, subject, thread);
	}
	rates_add_machine(measuring);
	longest_add_handlers(measuring);
	analysis_release(&measuring->analysis);
	series_end_window(&measuring->table);
}

bool finder_widen(struct episode_finder *finder, struct span *span)
{
	const struct window *first = finder->windows, *last;
	uint64_t context_ns = CONTEXT_S * NS_PER_S;

	if (!finder->nr_windows)
		return false;
	last = &first[finder->nr_windows - 1];
	if (last->time.end_ns >= first->time.start_ns + context_ns)
		return false;
	finder->chosen = (struct interval){ first->time.start_ns, last->time.end_ns };
	span->start = moment_of(finder, first, 0);
	span->start.ns -= MIN(context_ns, span->start.ns);
	span->stop = moment_of(finder, last, interval_length(last->time) + context_ns);
	forget_windows(finder);
	events_free(finder->runs);
	finder->runs = NULL;
	return true;
}

struct episodes finder_list(struct episode_finder *finder)
{
	struct episodes episodes = finder->earlier;

	finder->earlier = (struct episodes){ 0 };
	group_merge(&episodes, list_episodes(finder));
	return episodes;
}

const char *episode_kind_name(enum episode_kind kind)
{
	static const char *const names[] = { "stall", "long_run", "waiting", "storm",
					     "throttling" };

	return names[kind];
}

void episodes_release(struct episodes *episodes)
{
	array_for_each(episode, episodes->at, episodes->count)
		snapshot_free(episode->snapshot);
	free(episodes->at);
	names_free(&episodes->names);
}

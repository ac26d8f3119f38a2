#include "cmd/run/episodes.h"

#include "driver/driver.h"
#include "driver/history.h"
#include "file/probe.h"
#include "file/replay.h"
#include "model/sum.h"
#include "util/log.h"
#include "view/why/report.h"
#include "view/why/search.h"
#include "why/query.h"

/* A recording has an index to seek by. The windows of any other source are kept in memory. */
struct store {
	struct window_store base;
	const struct file_settings *files; /* or NULL */
	const struct query *query;
	struct history history;
};

static void keep_window(struct window_store *base, const struct snapshot *window)
{
	struct store *store = (struct store *)base;

	if (!store->files)
		history_add(&store->history, snapshot_copy(window, ALL_SECTIONS), false);
}

static struct snapshot *sum_history(const struct history *history, const struct span *span)
{
	struct sum sum = { 0 };

	pointers_for_each(entry, history->at, history->count) {
		const struct snapshot *window = entry->window;
		uint64_t middle_ns = window->start_ns + (window->end_ns - window->start_ns) / 2;
		struct interval time;

		span_on_clock(span, (struct instant){ window->start_ns, window->wall_ns },
			      &time.start_ns, &time.end_ns);
		if ((middle_ns >= time.start_ns && middle_ns < time.end_ns) ||
		    2 * interval_overlap(time,
					 (struct interval){ window->start_ns, window->end_ns }) >=
			    interval_length(time))
			sum_add(&sum, snapshot_copy(window, ALL_SECTIONS));
	}
	return sum_take(&sum);
}

/* The first pass has already said all that there is to say of the files. Returns the last status.
 */
static enum source_status read_quietly(const struct query *query, struct file_settings files,
				       const struct span *span, struct sink *sink)
{
	enum source_status status = SOURCE_FAILED;
	bool was_quiet = log_set_quiet(true);
	struct source *source;

	files.span = *span;
	source = replay_open(query, &files);
	if (source && !source->start(source))
		status = driver_run(source, sink);
	if (source)
		source->close(source);
	log_set_quiet(was_quiet);
	return status;
}

struct sum_sink {
	struct sink sink;
	struct snapshot *sum;
};

static bool put_sum(struct sink *sink, struct snapshot *snapshot, enum source_status status)
{
	((struct sum_sink *)sink)->sum = snapshot;
	return false;
}

static struct snapshot *sum_files(const struct store *store, const struct span *span)
{
	struct sum_sink result = { .sink.put = put_sum };
	struct query query = *store->query;

	query.each_window = false;
	query.interval_ns = query.events = 0;
	read_quietly(&query, *store->files, span, &result.sink);
	return result.sum;
}

struct search_sink {
	struct sink sink;
	const struct why_style *style;
	const struct filter *target;
	struct why_style *keeps_runs; /* the same style, or NULL */
	const atomic_bool *cancelled; /* or NULL */
};

static bool put_in_search(struct sink *sink, struct snapshot *snapshot, enum source_status status)
{
	struct search_sink *search = (struct search_sink *)sink;

	if (status != SOURCE_BATCH)
		search_add_window(search->style, snapshot, search->target);
	else if (search->keeps_runs)
		why_style_add_events(search->keeps_runs, snapshot->events);
	else
		search_add_events(search->style, snapshot->events);
	snapshot_free(snapshot);
	return !search->cancelled || !*search->cancelled;
}

static void replay_files(struct window_store *base, const struct span *span,
			 const struct why_style *style, const struct filter *target)
{
	struct search_sink search = { { .put = put_in_search }, style, .target = target };
	struct store *store = (struct store *)base;

	read_quietly(store->query, *store->files, span, &search.sink);
}

static struct snapshot *sum_windows(struct window_store *base, const struct span *span)
{
	struct store *store = (struct store *)base;

	return store->files ? sum_files(store, span) : sum_history(&store->history, span);
}

static void free_store(struct window_store *base)
{
	history_release(&((struct store *)base)->history);
	free(base);
}

static bool are_recordings(const struct options *options)
{
	pointers_for_each(path, options->files.paths, options->nr_inputs) {
		if (probe_is_stream(path) || probe_contents(path).from_perf)
			return false;
	}
	return options->nr_inputs;
}

struct episode_search *episodes_begin_search(const struct options *options,
					     const struct query *query)
{
	struct store *store =
		mem_new(struct store, { keep_window, sum_windows, .free = free_store },
			.query = query, .history.keeps_all = true);

	if (are_recordings(options)) {
		store->files = &options->files;
		store->base.replay = replay_files;
	}
	return search_new(&store->base);
}

struct episodes episodes_of_files(const struct options *options, const atomic_bool *cancelled)
{
	struct why_style style = options->view.why;
	struct search_sink search = {
		{ .put = put_in_search }, &style, &options->filter, &style, cancelled
	};
	struct query query = { .filter = &options->filter, .each_window = true };
	struct episodes episodes = { 0 };

	pointers_for_each(path, options->files.paths, options->nr_inputs) {
		if (probe_is_stream(path))
			return episodes;
	}
	why_widen_query(&query, true, filter_picks_tasks(&options->filter));
	query.keys |= options->query.keys;
	query.latency = CLASSES_ALL;
	style.search = episodes_begin_search(options, &query);
	style.shows_cmdlines = true;
	if (read_quietly(&query, options->files, &options->files.span, &search.sink) == SOURCE_LAST)
		episodes = search_finish(&style, search.target);
	why_style_release(&style);
	return episodes;
}

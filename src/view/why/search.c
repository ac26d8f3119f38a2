#include "view/why/search.h"

#include "util/budget.h"
#include "view/why/report.h"

/* For a source that is not a recording, and so may never end. */
#define MAX_FINDER_BYTES ((size_t)32 << 20)

struct episode_search {
	struct window_store *store;
	struct episode_finder *finder;
	struct id_range command; /* the pid of the style's `recorded`, once a window has had it */
	struct snapshot *extent; /* of all windows, with no sections */
};

struct episode_search *search_new(struct window_store *store)
{
	size_t max_bytes = store->replay ? SIZE_MAX : MIN(MAX_FINDER_BYTES, budget_share());

	return mem_new(struct episode_search, store, finder_new(max_bytes),
		       .extent = snapshot_new());
}

void search_free(struct episode_search *search)
{
	if (!search)
		return;
	search->store->free(search->store);
	finder_free(search->finder);
	snapshot_free(search->extent);
	free(search);
}

static struct filter target_of(struct episode_search *search, const struct filter *chosen)
{
	return search->command.first
		       ? (struct filter){ .pids = { &search->command, 1 }, .tree = true }
		       : *chosen;
}

void search_add_window(const struct why_style *style, const struct snapshot *window,
		       const struct filter *target)
{
	struct episode_search *search = style->search;
	const struct row *command;
	struct filter filter;

	if (!search)
		return;
	command = search->command.first ? NULL : why_style_find_command(style, window);
	if (command)
		search->command = (struct id_range){ command->task.id.pid, command->task.id.pid };
	filter = target_of(search, target);
	finder_add_window(search->finder, window, &filter);
	search->store->keep(search->store, window);
	if (!search->extent->host)
		snapshot_append_window(search->extent, window);
}

void search_add_events(const struct why_style *style, const struct events *events)
{
	if (style->search)
		finder_add_events(style->search->finder, events);
}

/* The windows of a recording that is still being written may have expired since the first pass. */
static struct snapshot *sum_windows(struct episode_search *search, const struct episode *episode)
{
	struct snapshot *sum = search->store->sum(search->store, &episode->span);

	if (sum) {
		finder_align(search->finder, sum);
		return sum;
	}
	sum = snapshot_copy(search->extent, 0);
	sum->wall_ns = snapshot_wall_ns(sum, episode->start_ns);
	sum->start_ns = episode->start_ns;
	sum->end_ns = episode->end_ns;
	return sum;
}

struct episodes search_finish(const struct why_style *style, const struct filter *target)
{
	struct episode_search *search = style->search;
	struct episodes episodes;
	struct span wider;

	if (!search)
		return (struct episodes){ 0 };
	if (style->time && search->store->replay && finder_widen(search->finder, &wider))
		search->store->replay(search->store, &wider, style, target);
	episodes = finder_list(search->finder);
	array_for_each(episode, episodes.at, episodes.count) {
		struct snapshot *snapshot = sum_windows(search, episode);
		struct filter filter = target_of(search, target);

		why_style_name_tasks(style, snapshot);
		episode_explain(episode, snapshot,
				&(struct why_request){ &filter, .runs = style->runs });
	}
	return episodes;
}

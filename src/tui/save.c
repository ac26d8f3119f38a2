/* Saves the history as a recording, on a separate thread because the disk may be slow. */
#include "tui/state.h"
#include "util/mem.h"

#include <stdio.h>

struct saving {
	const struct screen_options *options;
	struct feeds *feeds;
	size_t count;
	struct history_entry *entries[];
};

static void saving_free(struct saving *saving)
{
	for (size_t i = 0; i < saving->count; i++)
		history_entry_put(saving->entries[i]);
	free(saving);
}

static void *save(void *argument)
{
	struct saving *saving = argument;
	struct feeds *feeds = saving->feeds;

	saving->options->save(saving->entries, saving->count, feeds->origin,
			      saving->options->context);
	saving_free(saving);
	feeds_job_done(feeds, true);
	return NULL;
}

void save_begin(struct screen *screen)
{
	const struct history *history = &screen->history;
	struct saving *saving;

	snprintf(screen->notice, sizeof(screen->notice),
		 history->count ? "Saving..." : "There is nothing to save yet.");
	if (!history->count)
		return;
	saving = mem_alloc(1, sizeof(*saving) + history->count * sizeof(struct history_entry *));
	saving->options = screen->options;
	saving->feeds = &screen->feeds;
	saving->count = history->count;
	for (size_t i = 0; i < history->count; i++)
		saving->entries[i] = history_entry_get(history->at[i]);
	if (!feeds_spawn(&screen->feeds, save, saving, true))
		saving_free(saving);
}

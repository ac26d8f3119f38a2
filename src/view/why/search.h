/* Finds the episodes among the windows that pass by, and then explains each from its own windows.
 */
#pragma once

#include "view/why/style.h"
#include "why/episodes/episode.h"

/* Gives windows a second time. The owner embeds it as the first member of its own struct. */
struct window_store {
	void (*keep)(struct window_store *store, const struct snapshot *window);

	/* Returns the coalesced sum of the windows in the span, or NULL. */
	struct snapshot *(*sum)(struct window_store *store, const struct span *span);

	/* Passes the span's windows and events to the search once more. NULL if it has no others.
	 */
	void (*replay)(struct window_store *store, const struct span *span,
		       const struct why_style *style, const struct filter *target);
	void (*free)(struct window_store *store);
};

/* Takes over the store. */
struct episode_search *search_new(struct window_store *store);
void search_free(struct episode_search *search);

/* These use the style's search, and do nothing if it has none. The window must be coalesced. */
void search_add_window(const struct why_style *style, const struct snapshot *window,
		       const struct filter *target);
void search_add_events(const struct why_style *style, const struct events *events);
struct episodes search_finish(const struct why_style *style, const struct filter *target);

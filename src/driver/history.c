#include "driver/history.h"

#include "model/sum.h"
#include "util/budget.h"
#include "util/mem.h"

#include <string.h>

#define MAX_LIVE_WINDOWS 300
#define MIN_WINDOWS 2

#define MAX_LIVE_BYTES ((size_t)48 << 20)
#define MAX_FILE_BYTES ((size_t)128 << 20)

/* Merging saves nothing when tasks come and go, so a window over this share is also shrunk. */
#define MERGED_PART 128

struct history_entry *history_entry_get(struct history_entry *entry)
{
	if (entry)
		entry->refcount++;
	return entry;
}

void history_entry_put(struct history_entry *entry)
{
	if (entry && !--entry->refcount) {
		snapshot_free(entry->window);
		free(entry->points);
		free(entry);
	}
}

static size_t max_bytes(const struct history *history)
{
	return MIN(history->keeps_all ? MAX_FILE_BYTES : MAX_LIVE_BYTES, budget_share());
}

static struct history_entry *entry_new(struct history *history, struct snapshot *window,
				       size_t parts)
{
	history->bytes += snapshot_size(window).bytes;
	return mem_new(struct history_entry, .refcount = 1, .window = window, .parts = parts);
}

static void forget(struct history *history, struct history_entry *entry)
{
	history->bytes -= snapshot_size(entry->window).bytes;
	history_entry_put(entry);
}

static void merge_pair(struct history *history, size_t first)
{
	struct history_entry **pair = history->at + first;
	uint64_t order = pair[0]->order;
	size_t parts = pair[0]->parts + pair[1]->parts;
	size_t both = snapshot_size(pair[0]->window).bytes + snapshot_size(pair[1]->window).bytes;
	struct snapshot *merged;
	struct sum sum = { 0 };

	for (size_t i = 0; i < 2; i++) {
		sum_add(&sum, snapshot_copy(pair[i]->window, ALL_SECTIONS));
		forget(history, pair[i]);
	}
	merged = sum_take(&sum);
	snapshot_evict(merged, MAX(max_bytes(history) / MERGED_PART, both - both / 4));
	pair[0] = entry_new(history, merged, parts);
	pair[0]->order = order;
	memmove(pair + 1, pair + 2,
		(--history->count - first - 1) * sizeof(struct history_entry *));
}

/* Merges only one pair, the earliest of the shortest, so that a key press never waits long. */
static void coarsen(struct history *history)
{
	size_t best = 0;

	for (size_t i = 1; i + 1 < history->count; i++) {
		if (history->at[i]->parts + history->at[i + 1]->parts <
		    history->at[best]->parts + history->at[best + 1]->parts)
			best = i;
	}
	merge_pair(history, best);
}

static void make_room(struct history *history)
{
	while (history->keeps_all && history->count > MIN_WINDOWS &&
	       history->bytes > max_bytes(history))
		coarsen(history);
	while (!history->keeps_all && history->count > MIN_WINDOWS &&
	       (history->count >= MAX_LIVE_WINDOWS || history->bytes > max_bytes(history))) {
		forget(history, history->at[0]);
		memmove(history->at, history->at + 1,
			--history->count * sizeof(struct history_entry *));
	}
}

struct history_entry *history_add(struct history *history, struct snapshot *window, bool dropped)
{
	struct history_entry *entry;
	size_t at;

	make_room(history);
	entry = entry_new(history, window, 1);
	entry->dropped = dropped;
	entry->order = history->keeps_all ? history->added++ : window->start_ns;
	for (at = history->count; at && history->at[at - 1]->order > entry->order;)
		at--;
	return *array_insert(history->at, history->count, at) = entry;
}

size_t history_place(const struct history *history, const struct history_entry *entry)
{
	size_t place = 0;

	for (size_t i = 0; entry && i < history->count; i++) {
		if (history->at[i] == entry)
			return i;
		place = history->at[i]->order <= entry->order ? i : place;
	}
	return place;
}

void history_release(struct history *history)
{
	for (size_t i = 0; i < history->count; i++)
		history_entry_put(history->at[i]);
	free(history->at);
}

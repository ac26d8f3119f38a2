#include "tui/pages/ranking.h"

#include "tui/state.h"
#include "util/hash.h"
#include "util/text.h"
#include "view/profile/hist_rows.h"

static void ranked_free(struct ranked *row)
{
	for (size_t i = 0; i < DIMENSIONS; i++)
		free(row->texts[i]);
	free((char *)row->symbol.name);
	free((char *)row->symbol.object);
	free(row);
}

/* Returns whether any count is still above zero. */
static bool decay(struct count *counts, size_t nr_events, bool zero)
{
	bool any = false;

	array_for_each(count, counts, nr_events) {
		*count = zero ? (struct count){ 0 }
			      : (struct count){ count->samples * 7 / 8,
						count->period / 8 * 7 + count->period % 8 * 7 / 8 };
		any |= count->period;
	}
	return any;
}

void ranking_decay(struct ranking *ranking, bool zero)
{
	size_t nr_events = ranking->events.count;

	decay(ranking->hidden, nr_events, zero);
	memcpy(ranking->totals, ranking->hidden, sizeof(ranking->totals));
	hash_for_each(row, ranking->rows) {
		bool any = decay(row->children, nr_events, zero);

		decay(row->self, nr_events, zero);
		counts_add(ranking->totals, row->self, nr_events);
		for (size_t i = 1; i < TREND_LENGTH; i++)
			any |= (row->trend[i - 1] = row->trend[i]) > 0;
		row->trend[TREND_LENGTH - 1] = 0;
		if (!any)
			hash_delete(ranking->rows, row, ranked_free);
	}
}

static struct ranked *row_for(struct ranking *ranking, const struct hist_entry *entry,
			      const struct hist_spec *spec)
{
	char *texts[DIMENSIONS] = { 0 };
	struct ranked *row;
	uint64_t id = entry->frame->kind == FRAME_KERNEL && hist_has_key(spec, DIM_SYMBOL);

	for (size_t i = 0; i < spec->nr_keys; i++)
		id = hash_with_text(id, texts[i] = hist_key_text(entry, spec->keys[i]));
	row = hash_get(ranking->rows, id, &id, sizeof(id));
	if (!row->symbol.name) {
		row->symbol = (struct frame){ .name = mem_strdup(entry->frame->name),
					      .kind = entry->frame->kind };
		if (entry->frame->object && hist_has_key(spec, DIM_DSO))
			row->symbol.object = mem_strdup(entry->frame->object);
		for (size_t i = 0; i < spec->nr_keys; i++)
			row->texts[i] = text_escape(texts[i]);
	}
	for (size_t i = 0; i < spec->nr_keys; i++)
		free(texts[i]);
	return row;
}

void ranking_add(struct ranking *ranking, const struct profile *profile, struct hist_spec spec)
{
	struct profile *narrowed = hist_filter_select(&spec.filter, profile, spec.children);
	uint64_t whole = profile_total(narrowed ?: profile, 0).period;
	struct hist hist;

	ranking->events = profile->events;
	spec.first_event = 0;
	spec.nr_events = profile->events.count;
	hist = hist_build(narrowed ?: profile, &spec);
	counts_add(ranking->hidden, hist.hidden, spec.nr_events);
	counts_add(ranking->totals, hist.hidden, spec.nr_events);
	pointers_for_each(entry, hist.entries, hist.count) {
		struct ranked *row = row_for(ranking, entry, &spec);

		counts_add(row->self, entry->self, spec.nr_events);
		counts_add(row->children, entry->children, spec.nr_events);
		counts_add(ranking->totals, entry->self, spec.nr_events);
		row->trend[TREND_LENGTH - 1] += (float)percent_of(entry->children->period, whole);
	}
	hist_release(&hist);
	profile_free(narrowed);
}

void ranking_clear(struct ranking *ranking)
{
	hash_free(ranking->rows, ranked_free);
	*ranking = (struct ranking){ 0 };
}

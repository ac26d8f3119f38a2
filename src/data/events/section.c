#include "model/section.h"

#include "data/events/events.h"
#include "model/query.h"
#include "util/mem.h"

#include <string.h>

#define SECTION_LOSSES                                                                             \
	(LOSS(MAPPINGS) | LOSS(DENIED) | LOSS(FILES) | LOSS(UNWIND_ROOM) | LOSS(RUNTIME_NAMES) |   \
	 LOSS(UNSPLIT) | LOSS(CROWDED) | LOSS(COSTLY) | LOSS(EVENTS) | LOSS(LATE) |                \
	 LOSS(SELF_INDUCED) | LOSS(UNSEEN) | LOSS(WAKEUPS) | LOSS(UNWRITTEN_EVENTS) |              \
	 LOSS(THINNED_EVENTS))
#define section_units NULL /* always nanoseconds */

/* Events are never summed. Their source limits a batch's size, and counts those that it drops. */
#define section_coalesce NULL
#define section_compact NULL
#define section_evict NULL
#define section_group NULL

/* Each event has its own host and wall clock time. */
#define section_rebase NULL

static bool section_is_measured(const struct snapshot *snapshot)
{
	return snapshot->measured.events;
}

static unsigned int section_missing(const struct snapshot *snapshot, const struct query *query)
{
	bool needs_events = query->events && !query->optional;

	return MISSING_IF(snapshot->is_summary && !needs_events, NO_TOTALS) |
	       MISSING_IF(needs_events && !(query->events & snapshot->measured.events), NO_EVENTS) |
	       MISSING_IF(needs_events && query->events == CLASS_BIT(CLASS_TASK) &&
				  !(event_states(query->states) &
				    event_states(snapshot->measured.states)),
			  NO_EVENTS_IN_STATE);
}

static void section_merge(struct snapshot *into, const struct snapshot *from)
{
	for (size_t i = 0; from->events && i < from->events->count; i++) {
		struct trace_event copy = from->events->at[i];

		copy.culprits = mem_dup(copy.culprits, copy.nr_culprits * sizeof(*copy.culprits));
		copy.frames = mem_dup(copy.frames, copy.depth * sizeof(*copy.frames));
		events_add(&into->events, &copy);
	}
}

static void section_release(struct snapshot *snapshot)
{
	events_free(snapshot->events);
}

static struct snapshot_size section_size(const struct snapshot *snapshot)
{
	return (struct snapshot_size){ snapshot->events->count, snapshot->events->bytes };
}

static bool is_allowed(const struct trace_event *event, const void *filter)
{
	return filter_allows_row(&event->row, filter);
}

static void section_filter(struct snapshot *snapshot, const struct filter *filter, bool early)
{
	events_keep(snapshot->events, is_allowed, filter);
}

static bool is_wanted(const struct trace_event *event, const void *context)
{
	const struct query *query = context;

	if (event->row.class == CLASS_TASK && !query->optional &&
	    !(event_states(query->states) & STATE_BIT(event->state)))
		return false;
	return (query->events & CLASS_BIT(event->row.class)) &&
	       event_reaches(event, query->events_min_ns);
}

static void section_project(struct snapshot *snapshot, const struct query *query)
{
	struct events *events = snapshot->events;

	events_keep(events, is_wanted, query);
	array_for_each(event, events->at, events->count) {
		row_keep_keys(&event->row, query->keys);
		array_for_each(culprit, event->culprits, event->nr_culprits)
			row_keep_keys(culprit, query->keys);
		event->depth = MIN(event->depth, query->chain_depth);
	}
}

static void section_update_tasks(struct snapshot *snapshot, task_updater *update, void *context)
{
	struct events *events = snapshot->events;

	array_for_each(event, events->at, events->count) {
		update(&event->row.task, &events->names, context);
		array_for_each(culprit, event->culprits, event->nr_culprits)
			update(&culprit->task, &events->names, context);
	}
}

/* The events of two runs have nothing to be paired by. */
void events_diff(struct diff *diff)
{
}

DEFINE_SECTION(events, true);

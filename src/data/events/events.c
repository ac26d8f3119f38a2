#include "data/events/events.h"

#include "util/mem.h"

#include <string.h>

bool event_is_run(const struct trace_event *event)
{
	return !event->lost && event->state == STATE_RUNNING;
}

bool event_has_self(const struct trace_event *event)
{
	return event_is_run(event) && !event->self_absent;
}

bool event_reaches(const struct trace_event *event, uint64_t min_ns)
{
	if (event->row.class == CLASS_TASK && event_has_self(event))
		return event->self_ns >= min_ns;
	return event->end_ns - event->start_ns >= min_ns || event->latency_ns >= min_ns;
}

uint64_t event_end_wall_ns(const struct trace_event *event)
{
	return event->wall_ns + event->end_ns - event->start_ns;
}

/* An [unknown] kernel frame may be a BPF program that kallsyms hides, so the scan goes on. */
void event_trim_chain(struct trace_event *event, size_t depth)
{
	size_t skipped = 0;

	for (size_t i = 0; i < event->depth; i++) {
		const struct frame *frame = &event->frames[i];

		if (frame_is_entry_code(frame))
			skipped = i + 1;
		else if (frame->kind != FRAME_KERNEL || strcmp(frame->name, ROW_UNKNOWN) != 0)
			break;
	}
	event->depth = MIN(event->depth - skipped, depth);
	memmove(event->frames, event->frames + skipped, event->depth * sizeof(*event->frames));
	event->frames = mem_shrink(event->frames, event->depth, sizeof(*event->frames));
}

static int largest_first(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return COMPARE(b->in_worst_ns, a->in_worst_ns) ?: row_compare_keys(a, b);
}

void event_sort_culprits(struct trace_event *event)
{
	event->nr_culprits = rows_coalesce(event->culprits, event->nr_culprits);
	mem_sort(event->culprits, event->nr_culprits, sizeof(struct row), largest_first);
}

void event_release(struct trace_event *event)
{
	free(event->culprits);
	free(event->frames);
}

struct events *events_new(void)
{
	return mem_alloc(1, sizeof(struct events));
}

static size_t event_bytes(const struct trace_event *event)
{
	return sizeof(*event) + event->nr_culprits * sizeof(*event->culprits) +
	       event->depth * sizeof(*event->frames);
}

void events_add(struct events **events, const struct trace_event *event)
{
	struct events *all = *events = *events ?: events_new();
	struct trace_event *added = array_push(all->at, all->count);

	*added = *event;
	all->bytes += event_bytes(event);
	row_pool_strings(&added->row, &all->names);
	array_for_each(culprit, added->culprits, added->nr_culprits)
		row_pool_strings(culprit, &all->names);
	array_for_each(frame, added->frames, added->depth)
		frame_pool_strings(frame, &all->names);
}

void events_keep(struct events *events, bool (*keep)(const struct trace_event *, const void *),
		 const void *context)
{
	size_t kept = 0;

	events->bytes = 0;
	array_for_each(event, events->at, events->count) {
		if (event->lost || keep(event, context)) {
			events->bytes += event_bytes(event);
			events->at[kept++] = *event;
		} else {
			event_release(event);
		}
	}
	events->count = kept;
}

void events_free(struct events *events)
{
	if (!events)
		return;
	array_for_each(event, events->at, events->count)
		event_release(event);
	free(events->at);
	names_free(&events->names);
	free(events);
}

struct snapshot *events_batch(struct events *events)
{
	return mem_new(struct snapshot, .events = events);
}

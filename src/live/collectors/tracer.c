#include "live/collectors/tracer.h"

#include "live/collectors/event_namer.h"
#include "live/tables/reorder.h"
#include "util/mem.h"

#define BUSY_PART 16

struct tracer {
	struct reorder reorder;
	struct event_namer namer;
	uint64_t start_ns;
	uint64_t released_ns;
	uint64_t gap_count; /* of the gap that is still growing */
	uint64_t gap_end_ns;
	uint64_t lost[LOSSES];
};

struct tracer *tracer_open(const struct probes *probes, const struct wall_clock *clock,
			   const struct query *query)
{
	struct tracer *tracer = mem_alloc(1, sizeof(*tracer));

	if (reorder_open(&tracer->reorder, probes) ||
	    event_namer_open(&tracer->namer, probes, clock, query)) {
		tracer_close(tracer);
		return NULL;
	}
	return tracer;
}

void tracer_begin(struct tracer *tracer, uint64_t start_ns)
{
	tracer->start_ns = start_ns;
}

static void widen_gap(struct tracer *tracer, const struct kw_event *record)
{
	uint64_t count = record->class == CLASS_NONE ? record->self : 1;

	tracer->gap_end_ns = MAX(record->end, tracer->released_ns);
	tracer->gap_count += count;
	tracer->lost[LOSS_EVENTS] += count;
}

static void close_gap(struct tracer *tracer, struct events **events)
{
	struct kw_event gap = { .start = tracer->gap_end_ns,
				.end = tracer->gap_end_ns,
				.self = tracer->gap_count };

	if (tracer->gap_count)
		event_namer_add(&tracer->namer, NULL, &gap, events);
	tracer->gap_count = 0;
}

static void release(struct tracer *tracer, struct blame_reader *names,
		    const struct kw_event *record, size_t room, struct events **events)
{
	if (record->end < tracer->start_ns)
		return;
	if (record->class == CLASS_NONE || (*events ? (*events)->count : 0) >= room) {
		widen_gap(tracer, record);
	} else {
		close_gap(tracer, events);
		tracer->lost[LOSS_LATE] += record->end < tracer->released_ns;
		tracer->released_ns = MAX(tracer->released_ns, record->end);
		event_namer_add(&tracer->namer, names, record, events);
	}
}

struct events *tracer_release(struct tracer *tracer, struct blame_reader *names, uint64_t until_ns,
			      size_t room, bool last)
{
	struct events *events = NULL;
	size_t ready = reorder_read(&tracer->reorder, until_ns, last);

	event_namer_begin(&tracer->namer);
	for (size_t i = 0; i < ready; i++)
		release(tracer, names, tracer->reorder.held[i].record, room, &events);
	reorder_drop(&tracer->reorder, ready);
	if (last || (events ? events->count : 0) < room)
		close_gap(tracer, &events);
	event_namer_end(&tracer->namer, until_ns, tracer->lost);
	return events;
}

bool tracer_is_busy(const struct tracer *tracer)
{
	return tracer->reorder.count > tracer->reorder.probes->config.events.max / BUSY_PART;
}

void tracer_take_losses(struct tracer *tracer, struct snapshot *window)
{
	for (enum loss loss = 0; loss < LOSSES; loss++) {
		window->lost[loss] += tracer->lost[loss];
		tracer->lost[loss] = 0;
	}
}

void tracer_evict(struct tracer *tracer, uint64_t named_ns)
{
	sideband_evict(&tracer->namer.sideband, named_ns);
}

void tracer_close(struct tracer *tracer)
{
	if (!tracer)
		return;
	reorder_close(&tracer->reorder);
	event_namer_close(&tracer->namer);
	free(tracer);
}

/* Filters the trace events of a perf.data, and gives them their call chains. */
#include "perfdata/chain.h"
#include "perfdata/trace.h"

bool trace_wants_event(const struct trace *trace, const struct trace_event *event)
{
	return (trace->wanted.events & CLASS_BIT(event->row.class)) &&
	       (event->row.class != CLASS_TASK ||
		(event_states(trace->wanted.states) & STATE_BIT(event->state))) &&
	       event_reaches(event, trace->query->events_min_ns) &&
	       filter_allows_keys(trace->query->filter, &event->row);
}

struct frame *trace_chain(struct trace *trace, size_t *depth)
{
	const struct sample *sample = trace->sample;
	struct place places[CHAIN_MAX_PLACES];
	struct frame *frames;
	struct chain chain;

	*depth = 0;
	if (!trace->query->chain_depth || (!sample->chain.left && !sample->user_registers.left))
		return NULL;
	chain = chain_of(trace->sideband,
			 perf_sideband_thread(trace->sideband, sample->pid, sample->tid), sample,
			 true);
	*depth = chain_places(&chain, &trace->sideband->dump_tables, &trace->rules, places);
	/* Only a profile says which stacks are whole. */
	*depth -= places[*depth - 1].object == &marker_object &&
		  strcmp(places[*depth - 1].marker, FRAME_WHOLE) == 0;
	frames = mem_alloc(*depth, sizeof(*frames));
	for (size_t i = 0; i < *depth; i++)
		frames[i] = place_frame(places[i]);
	return frames;
}

void trace_add_event(struct trace *trace, struct trace_event *event)
{
	struct snapshot *window = trace->window;

	if (trace->query->timeline && (event->row.class == CLASS_TASK || event->lost))
		event->start_ns = MIN(MAX(event->start_ns, trace->span_start_ns), event->end_ns);
	event->row.cpu_ns = 0;
	event->row.host = window->host;
	event->wall_ns = snapshot_wall_ns(window, event->start_ns);
	if (wall_is_known(event->wall_ns))
		event->wall_ns -= event->wall_ns % NS_PER_US;
	array_for_each(frame, event->frames, event->depth)
		*frame = frame_prepare(trace->sideband, frame, window->lost);
	if (event->depth)
		event_trim_chain(event, trace->query->chain_depth);
	events_add(&trace->events, event);
}

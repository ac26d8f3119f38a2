/* Single events, with their call chains. */
#include "perfdata/chain.h"
#include "perfdata/trace.h"

bool trace_wants_single(const struct trace *trace, const struct single *single)
{
	return (trace->wanted.singles & CLASS_BIT(single->row.class)) &&
	       single_reaches(single, trace->request->singles_min_ns) &&
	       filter_allows_keys(trace->request->filter, &single->row);
}

struct frame *trace_chain(struct trace *trace, size_t *depth)
{
	const struct sample *sample = trace->sample;
	struct place places[CHAIN_MOST_PLACES];
	struct frame *frames;
	struct chain chain;

	*depth = 0;
	if (!trace->request->chain_depth || !sample->chain.left)
		return NULL;
	chain = chain_of(trace->sideband,
			 sideband_thread(trace->sideband, sample->pid, sample->tid), sample, true);
	*depth = chain_places(&chain, places);
	frames = mem_alloc(*depth, sizeof(*frames));
	for (size_t i = 0; i < *depth; i++)
		frames[i] = place_frame(places[i]);
	return frames;
}

void trace_add_single(struct trace *trace, struct single *single)
{
	struct snapshot *window = trace->window;

	single->row.cpu_ns = 0;
	single->row.host = window->host;
	single->wall_ns = snapshot_wall_ns(window, single->start_ns);
	if (wall_is_known(single->wall_ns))
		single->wall_ns -= single->wall_ns % NS_PER_US;
	for (size_t i = 0; i < single->depth; i++)
		single->frames[i] =
			frame_prepare(trace->sideband, &single->frames[i], window->lost);
	if (single->depth)
		single_trim_chain(single, trace->request->chain_depth);
	singles_add(&trace->singles, single);
}

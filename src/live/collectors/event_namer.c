#include "live/collectors/event_namer.h"

#include "live/tables/labels.h"
#include "system/machine.h"
#include "util/mem.h"
#include "util/units.h"

#include <string.h>

int event_namer_open(struct event_namer *namer, const struct probes *probes,
		     const struct wall_clock *clock, const struct query *query)
{
	namer->probes = probes;
	namer->clock = clock;
	namer->query = query;
	namer->places =
		(struct frame_resolver){ .probes = probes, .spaces = &namer->sideband.spaces };
	return query->chain_depth ? sideband_open(&namer->sideband, probes, query) : 0;
}

void event_namer_begin(struct event_namer *namer)
{
	if (!namer->query->chain_depth)
		return;
	namer->places.profile = profile_like(&(struct profile){ 0 });
	if (!namer->sideband.rings || sideband_cpus_have_changed(&namer->sideband))
		sideband_reopen(&namer->sideband);
	sideband_read(&namer->sideband);
}

static void add_chain(struct event_namer *namer, const struct kw_event *record,
		      struct trace_event *event)
{
	autofree struct kw_stack *stack = mem_alloc(KW_STACK_MAX_WORDS, sizeof(__u64));
	const struct profile *profile = namer->places.profile;
	uint32_t frames[PLACES_MAX_FRAMES];

	stack->key = (struct kw_stack_key){ .id = record->who.id,
					    .kernel_frames = record->kernel_frames,
					    .user_frames = record->user_frames };
	memcpy(stack->frames, record->words, record->kernel_frames * sizeof(__u64));
	memcpy(stack->frames + record->kernel_frames,
	       record->words + namer->probes->config.events.kernel_depth,
	       record->user_frames * sizeof(__u64));
	sideband_advance(&namer->sideband, record->end);
	event->depth = frame_resolver_resolve(&namer->places, stack, frames);
	event->frames = mem_alloc(event->depth, sizeof(*event->frames));
	for (size_t i = 0; i < event->depth; i++)
		event->frames[i] = *profile->frames[frames[i]];
	event_trim_chain(event, namer->query->chain_depth);
}

static void add_culprits(const struct event_namer *namer, struct blame_reader *names,
			 const struct kw_event *record, struct trace_event *event,
			 struct names *pool)
{
	const __u64 *share = record->words + namer->probes->config.events.kernel_depth;
	uint64_t left = event->latency_ns;
	size_t count = 0;

	event->culprits = mem_alloc(record->shares + 1, sizeof(*event->culprits));
	for (size_t i = 0; i <= record->shares; i++, share += 2) {
		uint64_t ns = i < record->shares ? share[1] : left;

		if (!ns)
			continue;
		event->culprits[count] = blame_reader_culprit(
			names, i < record->shares ? share[0] : KW_OWNER_UNKNOWN, pool);
		event->culprits[count++].in_worst_ns = ns;
		left -= ns;
	}
	event->nr_culprits = count;
	event_sort_culprits(event);
}

static struct row task_row(const struct probes *probes, const struct kw_event *record,
			   struct task_label *label)
{
	struct row row = row_blank(CLASS_TASK);

	*label = (struct task_label){ .who = record->who };
	task_label_name(label, probes, &row);
	row.cpu = (int)record->row;
	return row;
}

void event_namer_add(struct event_namer *namer, struct blame_reader *names,
		     const struct kw_event *record, struct events **events)
{
	uint64_t wall_ns = wall_clock_at(namer->clock, record->start);
	struct trace_event event = { .row = row_blank(CLASS_NONE),
				     .start_ns = record->start,
				     .end_ns = record->end,
				     .wall_ns = wall_ns - wall_ns % NS_PER_US,
				     .has_latency = record->waited,
				     .latency_ns = MAX(record->waited, 1) - 1 };
	struct task_label label = { 0 };
	struct label_text text;

	*events = *events ?: events_new();
	if (record->class == CLASS_NONE) {
		event.lost = record->self;
	} else if (record->class == CLASS_TASK) {
		event.row = task_row(namer->probes, record, &label);
	} else {
		event.row = label_row(namer->probes, record->row, &text);
		event.self_ns = record->self;
	}
	event.row.host = machine_identity()->host;
	if (record->class == CLASS_TASK && (namer->query->sections & SECTION(BLAME)))
		add_culprits(namer, names, record, &event, &(*events)->names);
	if (record->kernel_frames)
		add_chain(namer, record, &event);
	events_add(events, &event);
	free(label.cgroup_path);
}

void event_namer_end(struct event_namer *namer, uint64_t until_ns, uint64_t lost[LOSSES])
{
	if (!namer->query->chain_depth)
		return;
	sideband_flush(&namer->sideband, until_ns);
	sideband_take_losses(&namer->sideband, lost);
	frame_resolver_reset(&namer->places);
	profile_free(namer->places.profile);
}

void event_namer_close(struct event_namer *namer)
{
	sideband_close(&namer->sideband);
}

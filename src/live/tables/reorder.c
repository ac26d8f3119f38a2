#include "live/tables/reorder.h"

#include "kwork.skel.h"
#include "live/loader/plan.h"
#include "util/log.h"
#include "util/mem.h"

#include <string.h>

/* An error stops libbpf, which would otherwise go on for as long as the kernel writes. */
static int hold(void *context, void *bytes, size_t size)
{
	struct reorder *reorder = context;
	struct kw_event *record = memcpy(mem_alloc(1, size), bytes, size);

	*array_push(reorder->held, reorder->count, reorder->capacity) =
		(struct held_event){ record->end, record };
	return reorder->count < reorder->max ? 0 : -EAGAIN;
}

int reorder_open(struct reorder *reorder, const struct probes *probes)
{
	reorder->probes = probes;
	reorder->ring =
		ring_buffer__new(bpf_map__fd(probes->skel->maps.event_ring), hold, reorder, NULL);
	if (!reorder->ring)
		log_error("cannot map the ring of events: %s; lower --max-events", strerror(errno));
	return reorder->ring ? 0 : -ENOMEM;
}

/*
 * The ring stays full until it is read, so what it dropped since the last read is one stretch. That
 * may reach past the end of the run, and must still be told.
 */
static void hold_gap(struct reorder *reorder, uint64_t latest_ns)
{
	const struct probes *probes = reorder->probes;
	struct kw_event gap = { .class = CLASS_NONE };
	uint64_t dropped = 0;

	for (unsigned int cpu = 0; cpu < probes->config.cpus; cpu++) {
		dropped += __atomic_load_n(&probes->cpus[cpu].dropped, __ATOMIC_ACQUIRE);
		gap.end = MAX(gap.end, kw_once(probes->cpus[cpu].dropped_at));
	}
	gap.end = MIN(gap.end, latest_ns);
	gap.self = dropped - reorder->dropped;
	reorder->dropped = dropped;
	if (gap.self)
		hold(reorder, &gap, sizeof(gap));
}

static int earliest_first(const void *left, const void *right)
{
	return COMPARE(((const struct held_event *)left)->end_ns,
		       ((const struct held_event *)right)->end_ns);
}

size_t reorder_read(struct reorder *reorder, uint64_t until_ns, bool last)
{
	const struct kw_event_config *config = &reorder->probes->config.events;
	size_t ready = 0;

	reorder->max = reorder->count + plan_ring_bytes(config) / sizeof(struct kw_event);
	ring_buffer__consume(reorder->ring);
	hold_gap(reorder, last ? until_ns : UINT64_MAX);
	mem_sort(reorder->held, reorder->count, sizeof(*reorder->held), earliest_first);
	while (ready < reorder->count && (reorder->held[ready].end_ns <= until_ns ||
					  (!last && reorder->count - ready > config->max)))
		ready++;
	return ready;
}

void reorder_drop(struct reorder *reorder, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(reorder->held[i].record);
	reorder->count -= count;
	if (count)
		memmove(reorder->held, reorder->held + count,
			reorder->count * sizeof(*reorder->held));
}

void reorder_close(struct reorder *reorder)
{
	reorder_drop(reorder, reorder->count);
	free(reorder->held);
	ring_buffer__free(reorder->ring);
}

#include "live/tables/open_waits.h"

#include "kwork.skel.h"
#include "live/loader/plan.h"
#include "util/log.h"
#include "util/mem.h"

/*
 * Runs an iterator over the tasks of our PID namespace, and adds the records that it writes.
 * Returns false if the iterator could not be opened, as when descriptors have run out.
 */
static bool iterate(const struct probes *probes, const struct bpf_program *program,
		    uint64_t edge_ns, struct open_waits *list)
{
	FILE *records = probes_iterate(program);
	struct kw_open_wait wait;

	if (!records)
		return false;
	probes->skel->bss->window_edge = edge_ns;
	while (fread(&wait, sizeof(wait), 1, records))
		*array_push(list->at, list->count) = wait;
	fclose(records);
	return true;
}

void open_waits_begin(const struct probes *probes, uint64_t start_ns)
{
	struct open_waits none = { 0 };

	if (probes->config.task_latency)
		log_require(iterate(probes, probes->skel->progs.begin_open_waits, start_ns, &none),
			    "go through the kernel's tasks");
	free(none.at);
}

/* A task that was woken before it had left its CPU keeps running with `wait_start` set. */
static bool is_running(const struct probes *probes, unsigned int slot)
{
	for (unsigned int cpu = 0; cpu < probes->config.cpus; cpu++) {
		if (ledger_slot(&probes->cpus[cpu].ledger) == slot)
			return true;
	}
	return false;
}

static bool is_long(const struct probes *probes, const struct kw_open_wait *wait, uint64_t end_ns)
{
	return wait->since && wait->since + LONG_WAIT_NS < end_ns &&
	       probes_tracks_waits(probes, wait->slot);
}

/*
 * The slots' start times give candidates. Only if there is one is the kernel asked which tasks
 * really wait, and where. It lists none outside our PID namespace, so those candidates stand.
 */
void open_waits_list(struct open_waits *waits, const struct probes *probes, uint64_t end_ns)
{
	size_t kept = 0;
	bool asked;

	for (__u32 i = 2 * probes->config.cpus; i < plan_slots(&probes->config); i++) {
		const struct kw_task *slot = &probes->tasks[i];
		struct kw_open_wait wait = { kw_once(slot->wait_start), i, .cpu = UNKNOWN_CPU };

		if (is_long(probes, &wait, end_ns) && kw_once(slot->tag) != KW_TAG_DEAD &&
		    !is_running(probes, i))
			*array_push(waits->at, waits->count) = wait;
	}
	asked = waits->count && iterate(probes, probes->skel->progs.list_open_waits, end_ns, waits);
	array_for_each(wait, waits->at, waits->count) {
		if (wait->cpu == UNKNOWN_CPU
			    ? !asked || !probes->tasks[wait->slot].id.tid
			    : is_long(probes, wait, end_ns) && !probes->cpus[wait->cpu].unwatched)
			waits->at[kept++] = *wait;
	}
	waits->count = kept;
	waits->is_listed = true;
}

const struct open_waits *open_waits_at(struct open_waits *waits, const struct probes *probes,
				       const struct snapshot *window)
{
	if (!waits->is_listed && probes->config.task_latency && window->start_ns)
		open_waits_list(waits, probes, window->end_ns);
	return waits;
}

void open_waits_release(struct open_waits *waits)
{
	free(waits->at);
	*waits = (struct open_waits){ 0 };
}

struct wait_split {
	struct kw_share *shares;
	size_t count;
	uint64_t left_ns;
};

static void add_share(struct wait_split *split, uint64_t owner, uint64_t ns)
{
	size_t at = 0;

	ns = MIN(ns, split->left_ns);
	if (!ns)
		return;
	while (at < split->count && split->shares[at].owner != owner)
		at++;
	if (at == split->count)
		*array_push(split->shares, split->count) = (struct kw_share){ .owner = owner };
	split->shares[at].ns += ns;
	split->left_ns -= ns;
}

/*
 * The clock of an idle run queue stands still, so an ongoing throttling looks shorter than it is.
 * But only a quota lets a CPU idle for long while a task waits there, so idle time goes to it.
 */
static void split_segment(struct wait_split *split, const struct probes *probes,
			  const struct kw_wait_segment *segment, uint64_t owner_now,
			  uint64_t throttled_by)
{
	const struct kw_timeline *line = &probes->blamers[segment->cpu].line;
	struct kw_walk walk = { .segment = segment->span };

	add_share(split, segment->quota, segment->throttled_ns);
	walk_begin(&walk, line, owner_now);
	do {
		add_share(split,
			  throttled_by && walk.owner == KW_OWNER_IDLE ? throttled_by : walk.owner,
			  walk.ns);
	} while (walk_step(&walk, line));
}

struct kw_share *open_wait_split(const struct probes *probes, const struct kw_open_wait *wait,
				 uint64_t length_ns, size_t *count)
{
	struct kw_victim victim = probes->victims[wait->slot];
	struct wait_split split = { .left_ns = length_ns };

	if (wait->segment.span.end)
		split_segment(&split, probes, &wait->segment, wait->owner, wait->throttled_by);
	for (__u32 i = 0; victim.since == wait->since && i < MIN(victim.moves, KW_SEGMENTS); i++) {
		/* The present segment may have been stored since the iterator ran. */
		if (victim.segments[i].span.start != wait->segment.span.start)
			split_segment(&split, probes, &victim.segments[i], KW_OWNER_UNKNOWN, 0);
	}
	add_share(&split, KW_OWNER_UNKNOWN, split.left_ns);
	*count = split.count;
	return split.shares;
}

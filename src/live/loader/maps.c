#include "live/loader/maps.h"

#include "kwork.skel.h"
#include "live/loader/plan.h"
#include "shared/events.h"
#include "shared/generation.h"
#include "shared/pairs.h"
#include "shared/runtimes.h"
#include "shared/sleeps.h"
#include "shared/unwind_rules.h"
#include "system/cgroups.h"
#include "util/mem.h"

/* About a thousand requests that carry blocks. */
#define NAME_RING_BYTES (2 << 20)

static void size_if(struct bpf_map *map, bool used, size_t entries)
{
	if (used)
		bpf_map__set_max_entries(map, entries);
}

/* Until now the map's value is one entry. */
static void size_table(struct bpf_map *map, __u32 length)
{
	bpf_map__set_value_size(map, bpf_map__value_size(map) * MAX(length, 1));
}

static void size_ledger(struct kwork *skel, const struct kw_config *config)
{
	unsigned int slots = plan_slots(config);

	bpf_map__set_max_entries(skel->maps.labels, config->rows);
	bpf_map__set_max_entries(skel->maps.row_index, config->row_index_mask + 1);
	bpf_map__set_max_entries(skel->maps.free_rows, config->rows - config->cpus * KW_FIXED_ROWS);
	bpf_map__set_max_entries(skel->maps.enqueue_sets, config->enqueue_mask + 1);
	size_if(skel->maps.stolen_times, config->steal, slots);
	size_if(skel->maps.parked_softirqs, config->softirqs_sleep, slots);
	bpf_map__set_max_entries(skel->maps.cgroups, config->cgroup_mask + 1);
}

static void size_sampling(struct kwork *skel, const struct kw_config *config)
{
	bpf_map__set_max_entries(skel->maps.samplers, config->cpus);
	bpf_map__set_max_entries(skel->maps.generations, 2);
	bpf_map__set_value_size(skel->maps.generations, generation_bytes(&config->sampling));
	bpf_map__set_max_entries(skel->maps.stack_index, 2 * (config->sampling.index_mask + 1));
}

static void size_unwinding(struct kwork *skel, const struct kw_config *config)
{
	size_if(skel->maps.unwind_tables, config->unwind, KW_UNWIND_FILES);
	size_if(skel->maps.rule_cache, config->unwind || config->runtimes,
		config->rule_cache_mask + 1);
	size_if(skel->maps.last_requests, config->unwind || config->finds_runtimes,
		KW_UNWIND_FILES);
	size_if(skel->maps.event_unwinders, config->events.user_depth,
		(size_t)config->cpus * KW_EVENT_UNWINDERS);
	size_if(skel->maps.runtime_files, config->finds_runtimes, KW_RUNTIME_FILES);
	size_if(skel->maps.runtime_builds, config->finds_runtimes, KW_RUNTIME_BUILDS);
	size_if(skel->maps.runtime_cache, config->finds_runtimes, KW_RUNTIME_CACHE);
	size_if(skel->maps.sent_sites, config->runtimes, KW_SENT_SETS);
	size_if(skel->maps.name_requests, config->runtimes, NAME_RING_BYTES);
}

void maps_size(struct kwork *skel, const struct kw_config *config, const struct filter *filter)
{
#define X(name) size_table(skel->maps.name, config->lengths.name);
	KW_TABLES(X)
#undef X
	size_ledger(skel, config);
	if (config->sampling.stacks)
		size_sampling(skel, config);
	size_if(skel->maps.sideband, config->sampling.stacks || config->events.kernel_depth,
		config->cpus);
	size_if(skel->maps.event_ring, config->events.classes, plan_ring_bytes(&config->events));
	size_if(skel->maps.pending_events, config->events.classes, plan_slots(config));
	size_if(skel->maps.wait_records, config->events.classes && config->blame.pairs,
		config->cpus);
	size_if(skel->maps.aliases, config->blame.pairs,
		(config->slot_mask + 1) * KW_ALIASES_PER_SLOT);
	size_if(skel->maps.pairs, config->blame.pairs, 2 * config->blame.pairs);
	size_if(skel->maps.used_pairs, config->blame.pairs,
		2 * generation_bitmap_words(config->blame.pairs));
	size_if(skel->maps.used_sums, config->sleeps.sums,
		2 * generation_bitmap_words(config->sleeps.sums));
	size_if(skel->maps.stack_scratch, config->sampling.stacks || plan_hooks_returns(config),
		config->cpus * KW_WRITERS);
	size_if(skel->maps.pending_sleeps, config->events.states & STATE(ASLEEP),
		plan_slots(config));
	size_if(skel->maps.target_ids, config->targets.by_id,
		ids_size(&filter->pids) + ids_size(&filter->tids) + 1);
	size_if(skel->maps.target_cgroups, config->targets.cgroup, MAX_TARGET_CGROUPS);
	size_if(skel->maps.target_paths, config->targets.cgroup, MAX_TARGET_CGROUPS);
	size_unwinding(skel, config);
	size_if(skel->maps.descendants, config->targets.loader || config->targets.inherit,
		KW_PID_LIMIT / 64);
	size_if(skel->maps.named, config->targets.nr_names, KW_PID_LIMIT / 64);
	size_if(skel->maps.target_threads, config->targets.follows_wakers, KW_PID_LIMIT / 64);
	size_if(skel->maps.waker_steps, config->targets.follows_wakers,
		KW_PID_LIMIT / KW_STEPS_PER_WORD);
	size_if(skel->maps.process_ring, config->processes.followed,
		plan_process_ring_bytes(config));
}

uint64_t maps_bytes(const struct kwork *skel)
{
	const struct bpf_map *map;
	uint64_t bytes = 0;

	bpf_object__for_each_map(map, skel->obj)
		bytes += (uint64_t)MAX(bpf_map__value_size(map), 1) * bpf_map__max_entries(map);
	return bytes;
}

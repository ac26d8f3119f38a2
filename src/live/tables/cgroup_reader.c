#include "live/tables/cgroup_reader.h"

#include "kwork.skel.h"
#include "live/loader/plan.h"
#include "util/mem.h"

#include <unistd.h>

#define MAX_NAME_TRIES 100
#define NAME_PAUSE_US 100

/* Stacks, pairs and trace events are all named within this many epochs. */
#define EPOCH_NS (100 * NS_PER_MS)
#define KEPT_EPOCHS 3

static struct kw_cgroup *find(const struct probes *probes, uint64_t id)
{
	for (unsigned int probe = 0; id && probe < KW_CGROUP_PROBES; probe++) {
		struct kw_cgroup *entry =
			&probes->cgroups[probe_of(id, probe) & probes->config.cgroup_mask];

		if (kw_once(entry->id) == id)
			return entry;
	}
	return NULL;
}

/* Filling an entry takes a microsecond, or a hypervisor's time slice. */
static bool await_name(const struct kw_cgroup *entry)
{
	for (int tries = 0; tries < MAX_NAME_TRIES; tries++) {
		if (__atomic_load_n(&entry->ready, __ATOMIC_ACQUIRE))
			return true;
		usleep(NAME_PAUSE_US);
	}
	return false;
}

char *cgroup_reader_path(const struct probes *probes, uint64_t id)
{
	char *path = NULL;

	for (int depth = 0; id && depth < KW_CGROUP_DEPTH; depth++) {
		const struct kw_cgroup *entry = find(probes, id);
		char *below = path;

		if (id != probes->config.cgroup_root && (!entry || !await_name(entry)))
			break;
		if (id == probes->config.cgroup_root || !entry->parent)
			return path ?: mem_strdup("/");
		path = mem_format("/%.*s%s", KW_CGROUP_NAME_LEN, entry->name, below ?: "");
		free(below);
		id = entry->parent;
	}
	free(path);
	return NULL;
}

static void keep_path(const struct probes *probes, uint64_t id, __u32 epoch)
{
	for (int depth = 0; depth < KW_CGROUP_DEPTH; depth++) {
		struct kw_cgroup *entry = find(probes, id);

		if (!entry)
			return;
		entry->epoch = epoch;
		id = kw_once(entry->parent);
	}
}

static bool is_unused(const struct kw_cgroup *entry, __u32 epoch)
{
	return __atomic_load_n(&entry->ready, __ATOMIC_ACQUIRE) &&
	       epoch - kw_once(entry->epoch) > KEPT_EPOCHS;
}

/* A BPF program may take the entry at any time, so the test is repeated after hiding the id. */
static bool free_if_unused(struct kw_cgroup *entry, __u32 epoch)
{
	__u64 id;

	if (!is_unused(entry, epoch))
		return false;
	id = __atomic_exchange_n(&entry->id, KW_CGROUP_FREEING, __ATOMIC_SEQ_CST);
	if (is_unused(entry, epoch))
		id = entry->ready = 0;
	__atomic_store_n(&entry->id, id, __ATOMIC_RELEASE);
	return !id;
}

void cgroup_reader_sweep(struct cgroup_sweeper *sweeper, const struct probes *probes, uint64_t now)
{
	__u64 *in_use = &probes->skel->bss->cgroups_in_use, freed = 0;
	__u32 epoch;

	if (now - sweeper->swept_ns < EPOCH_NS)
		return;
	sweeper->swept_ns = now;
	epoch = __atomic_add_fetch(&probes->skel->bss->cgroup_epoch, 1, __ATOMIC_SEQ_CST);
	if (kw_once(*in_use) <= MAX(sweeper->kept, (probes->config.cgroup_mask + 1) / 4))
		return;
	for (unsigned int i = 0; i < plan_slots(&probes->config); i++)
		keep_path(probes, kw_once(probes->tasks[i].cgroup), epoch);
	for (unsigned int i = 0; i <= probes->config.cgroup_mask; i++)
		freed += free_if_unused(&probes->cgroups[i], epoch);
	/* A sweep needs growth beyond `kept`. A full table cannot grow, so `kept` is capped. */
	sweeper->kept = MIN(__atomic_sub_fetch(in_use, freed, __ATOMIC_RELAXED),
			    probes->config.cgroup_mask / 2);
}

#include "live/identity/container_names.h"

#include "kwork.skel.h"
#include "live/loader/cgroup_targets.h"
#include "live/tables/cgroup_reader.h"
#include "system/cgroups.h"
#include "system/containers.h"
#include "util/hash.h"
#include "util/jobs.h"

#include <pthread.h>

#define MAX_ENTRIES 16384

/* The kubelet names a container only after it has started. Each pause is twice the last. */
#define MAX_LOOKUPS 7
#define FIRST_PAUSE_NS (100 * NS_PER_MS)
#define CLOSING_WAIT_NS (100 * NS_PER_MS)

struct entry {
	UT_hash_handle hh;
	struct job job;
	uint64_t id; /* of the latest cgroup that had this path; 0 if unknown */
	uint64_t due_ns;
	unsigned int lookups;
	unsigned int users;
	bool predates_hooks; /* so it did not start out as a target */
	bool is_settled; /* no more lookups follow, and the kernel side knows if it is a target */

	/* The job owns these while it is busy. */
	struct cgroup cgroup;
	struct names names;
	bool is_complete;

	char path[];
};

struct container_names {
	const struct probes *probes;
	const struct query *query;
	pthread_mutex_t lock; /* of the entries */
	struct entry *entries;
	size_t nr_unsettled;

	/* For the collector thread. */
	uint64_t *seen_ids; /* parallel to the kernel's table of cgroups */
	uint64_t seen_in_use;
	bool targets_grew;
};

static void look_up(void *argument)
{
	struct entry *entry = argument;

	entry->is_complete = container_find_names(&entry->cgroup, &entry->names);
}

static void start_lookup(struct entry *entry)
{
	entry->due_ns = clock_ns(CLOCK_MONOTONIC) + (FIRST_PAUSE_NS << entry->lookups++);
	job_start(&entry->job, look_up, entry, JOB_NORMAL);
}

static void entry_free(struct entry *entry)
{
	names_free(&entry->names);
	free(entry);
}

static void evict_oldest(struct container_names *containers)
{
	hash_for_each(entry, containers->entries) {
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow uthash */
		if (HASH_COUNT(containers->entries) < MAX_ENTRIES)
			break;
		if (entry->is_settled && !entry->users)
			hash_delete(containers->entries, entry, entry_free);
	}
}

/* A new cgroup at a known path is looked up again. It keeps the old names if that finds none. */
static struct entry *get_entry(struct container_names *containers, const char *path, uint64_t id)
{
	struct entry *entry;

	evict_oldest(containers);
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow uthash */
	entry = hash_get_str(containers->entries, path, path);
	if (!entry->cgroup.path || (entry->is_settled && id && id != entry->id)) {
		containers->nr_unsettled++;
		entry->cgroup.path = entry->path;
		entry->is_settled = entry->predates_hooks = false;
		entry->lookups = 0;
		start_lookup(entry);
	}
	entry->id = id ?: entry->id;
	return entry;
}

static void stop_targeting(struct container_names *containers, uint64_t id)
{
	if (containers->probes->config.targets.new_containers)
		cgroup_targets_remove(containers->probes, id);
}

static void see_cgroup(const char *path, uint64_t id, void *context)
{
	if (cgroup_may_be_container(path))
		get_entry(context, path, id);
	else
		stop_targeting(context, id);
}

/* A cgroup's entry is made before those of its ancestors, so its path may need another try. */
static void see_new_cgroups(struct container_names *containers)
{
	const struct probes *probes = containers->probes;
	uint64_t in_use = kw_once(probes->skel->bss->cgroups_in_use);

	if (in_use == containers->seen_in_use)
		return;
	containers->seen_in_use = in_use;
	for (unsigned int i = 0; i <= probes->config.cgroup_mask; i++) {
		uint64_t id = kw_once(probes->cgroups[i].id);
		autofree char *path =
			id != containers->seen_ids[i] ? cgroup_reader_path(probes, id) : NULL;

		if (path) {
			containers->seen_ids[i] = id;
			see_cgroup(path, id, containers);
		}
	}
}

static void follow_lookup(struct container_names *containers, struct entry *entry)
{
	const struct filter *filter = containers->query->filter;
	bool is_target = filter_allows_cgroup(filter, &entry->cgroup);

	entry->is_settled = entry->is_complete || entry->lookups == MAX_LOOKUPS;
	containers->nr_unsettled -= entry->is_settled;
	if (is_target && entry->predates_hooks)
		cgroup_targets_add(containers->probes, entry->id);
	if (is_target && containers->probes->config.targets.new_containers)
		containers->targets_grew |= cgroup_targets_confirm(containers->probes, entry->id);
	if (!is_target && entry->is_settled)
		stop_targeting(containers, entry->id);
	if (!entry->is_settled && clock_ns(CLOCK_MONOTONIC) >= entry->due_ns)
		start_lookup(entry);
}

static void follow_lookups(struct container_names *containers)
{
	hash_for_each(entry, containers->entries) {
		if (!containers->nr_unsettled)
			break;
		if (!entry->is_settled && !job_is_busy(&entry->job))
			follow_lookup(containers, entry);
	}
}

struct container_names *container_names_open(const struct probes *probes, const struct query *query)
{
	struct container_names *containers;

	if (!probes->config.cgroups)
		return NULL;
	containers =
		mem_new(struct container_names, probes, query, .lock = PTHREAD_MUTEX_INITIALIZER);
	containers->seen_ids = mem_alloc(probes->config.cgroup_mask + 1, sizeof(uint64_t));
	if (!probes->config.targets.new_containers)
		return containers;
	cgroups_walk(see_cgroup, containers);
	hash_for_each(entry, containers->entries) {
		entry->predates_hooks = true;
		job_wait(&entry->job, UINT64_MAX);
	}
	follow_lookups(containers);
	return containers;
}

bool container_names_poll(struct container_names *containers)
{
	if (!containers)
		return false;
	pthread_mutex_lock(&containers->lock);
	containers->targets_grew = false;
	see_new_cgroups(containers);
	follow_lookups(containers);
	pthread_mutex_unlock(&containers->lock);
	return containers->targets_grew;
}

static void copy_names(struct container_names *containers, struct cgroup *cgroup,
		       struct names *names)
{
	struct entry *entry;
	bool has_ended = true;

	pthread_mutex_lock(&containers->lock);
	entry = get_entry(containers, cgroup->path, 0);
	entry->users++;
	if (!entry->is_settled && !job_is_busy(&entry->job) && !entry->is_complete)
		job_start(&entry->job, look_up, entry, JOB_NORMAL);
	while (has_ended && job_is_busy(&entry->job)) {
		pthread_mutex_unlock(&containers->lock);
		has_ended = job_wait(&entry->job, UINT64_MAX);
		pthread_mutex_lock(&containers->lock);
	}
	entry->users--;
	if (has_ended) {
		cgroup->container = names_add(names, entry->cgroup.container);
		cgroup->pod = names_add(names, entry->cgroup.pod);
		cgroup->namespace = names_add(names, entry->cgroup.namespace);
	}
	pthread_mutex_unlock(&containers->lock);
}

/* What one snapshot's tasks get, so that equal paths get equal names. */
struct naming {
	struct container_names *containers;
	struct named_cgroup {
		UT_hash_handle hh;
		struct cgroup cgroup;
		char path[];
	} * cgroups;
	struct names names;
};

static void name_task(struct task *task, struct names *names, void *context)
{
	struct naming *naming = context;
	struct named_cgroup *named;

	if (!task->cgroup.path)
		return;
	named = hash_get_str(naming->cgroups, path, task->cgroup.path);
	if (!named->cgroup.path) {
		named->cgroup.path = named->path;
		if (cgroup_may_be_container(named->path))
			copy_names(naming->containers, &named->cgroup, &naming->names);
		cgroup_derive_names(&named->cgroup, naming->containers->query->keys,
				    &naming->names);
	}
	task->cgroup = named->cgroup;
	task_pool_strings(task, names);
}

void container_names_apply(struct container_names *containers, struct snapshot *snapshot)
{
	struct naming naming = { .containers = containers };

	if (containers)
		snapshot_update_tasks(snapshot, name_task, &naming);
	hash_free(naming.cgroups, free);
	names_free(&naming.names);
}

/* An entry whose job hangs is left behind. */
static void close_entry(struct entry *entry)
{
	if (job_wait(&entry->job, CLOSING_WAIT_NS))
		entry_free(entry);
}

void container_names_close(struct container_names *containers)
{
	if (!containers)
		return;
	hash_free(containers->entries, close_entry);
	free(containers->seen_ids);
	free(containers);
}

#include "live/tables/task_names.h"

#include "live/loader/plan.h"
#include "live/tables/cgroup_reader.h"
#include "live/tables/labels.h"
#include "live/tables/tallies.h"
#include "util/hash.h"

/* A task that has exited is needed until the waits that it had a part in have ended. */
#define MIN_KEPT 16384

/* Entries stay for hours. Scattered among short-lived blocks, they would keep the heap resident. */
#define CHUNK_BYTES (256 << 10)
#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

/* Entries share their cgroups' paths, for the same reason. */
struct task_names_path {
	UT_hash_handle hh;
	size_t users;
	char text[];
};

struct task_names_entry {
	UT_hash_handle hh;
	struct task_names_entry *next_unused;
	struct task_names_path *path; /* owns label.cgroup_path; if NULL, the entry does */
	uint64_t owner;
	uint64_t scan; /* the last scan that found the task */
	struct task_label label;
	bool dead;
	bool by_name; /* the owner is all tasks of one name */
};

void task_names_init(struct task_names *task_names, const struct probes *probes)
{
	*task_names = (struct task_names){ .probes = probes };
	obstack_begin(&task_names->memory, CHUNK_BYTES);
}

static struct task_names_entry *entry_add(struct task_names *task_names, uint64_t owner)
{
	struct task_names_entry *entry = task_names->unused;

	if (entry)
		task_names->unused = entry->next_unused;
	else
		entry = obstack_alloc(&task_names->memory, sizeof(*entry));
	*entry = (struct task_names_entry){ .owner = owner };
	HASH_ADD(hh, task_names->entries, owner, sizeof(owner), entry);
	return entry;
}

static void entry_delete(struct task_names *task_names, struct task_names_entry *entry)
{
	if (!entry->path)
		free(entry->label.cgroup_path);
	else if (!--entry->path->users)
		hash_delete(task_names->paths, entry->path, free);
	HASH_DEL(task_names->entries, entry);
	entry->next_unused = task_names->unused;
	task_names->unused = entry;
}

static void find_cgroup(struct task_names *task_names, struct task_names_entry *entry)
{
	task_label_find_cgroup(&entry->label, task_names->probes);
	if (entry->path || !entry->label.cgroup_path)
		return;
	entry->path = hash_get_str(task_names->paths, text, entry->label.cgroup_path);
	entry->path->users++;
	free(entry->label.cgroup_path);
	entry->label.cgroup_path = entry->path->text;
}

/* An owner may stand for many tasks. task_compare_as_namer() picks the one that names it. */
static struct task_names_entry *cache_owner(struct task_names *task_names, uint64_t owner,
					    const struct kw_task *slot)
{
	struct task_names_entry *entry = hash_find(task_names->entries, &owner, sizeof(owner))
						 ?: entry_add(task_names, owner);
	bool seen_in_scan = entry->scan == task_names->scans;

	entry->dead = slot->tag == KW_TAG_DEAD && (!seen_in_scan || entry->dead);
	entry->scan = task_names->scans;
	if (!seen_in_scan || task_compare_as_namer(&slot->id, &entry->label.who.id) >= 0)
		identity_from_slot(&entry->label.who, slot);
	find_cgroup(task_names, entry);
	return entry;
}

static void cache_group_owners(struct task_names *task_names, const struct kw_task *slot, __u32 by)
{
	if (by)
		cache_owner(task_names, task_owner(slot, by), slot);
	if (owners_have_ids(by))
		cache_owner(task_names, name_owner(slot, by), slot)->by_name = true;
}

/* Owners are computed from a copy, so that a concurrent rename cannot give one a wrong name. */
static void cache_slot(struct task_names *task_names, unsigned int index)
{
	const char *first_comm = task_names->probes->victims[index].first_comm;
	struct kw_task copy = task_names->probes->tasks[index];
	__u32 by = task_names->probes->config.blame.by;

	cache_owner(task_names, task_owner(&copy, 0), &copy);
	cache_group_owners(task_names, &copy, by);
	if (memcmp(copy.comm, first_comm, KW_COMM_LEN) != 0) {
		memcpy(copy.comm, first_comm, KW_COMM_LEN);
		cache_group_owners(task_names, &copy, by);
	}
}

/* uthash iterates in order of insertion. */
static void evict_oldest(struct task_names *task_names, size_t keep)
{
	hash_for_each(entry, task_names->entries) {
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow uthash */
		if (HASH_COUNT(task_names->entries) <= keep)
			break;
		if (entry->scan != task_names->scans)
			entry_delete(task_names, entry);
	}
}

void task_names_scan(struct task_names *task_names, bool even_if_unchanged)
{
	const struct probes *probes = task_names->probes;
	unsigned int slots = plan_slots(&probes->config);
	uint64_t changes =
		SUM_OVER_CPUS(probes, blamers, names_given) + SUM_OVER_CPUS(probes, cpus, retired);

	if (changes == task_names->changes && !even_if_unchanged)
		return;
	task_names->changes = changes;
	task_names->scans++;
	for (unsigned int i = 2 * probes->config.cpus; i < slots; i++) {
		if (__atomic_load_n(&probes->tasks[i].tag, __ATOMIC_ACQUIRE) != KW_TAG_FREE)
			cache_slot(task_names, i);
	}
	evict_oldest(task_names, MAX(2 * slots, MIN_KEPT));
}

struct row task_names_row(struct task_names *task_names, uint64_t owner)
{
	struct row row = row_blank(CLASS_TASK);
	struct task_names_entry *entry = hash_find(task_names->entries, &owner, sizeof(owner));

	if (!entry) {
		row.name = row.task.process = ROW_UNKNOWN;
		return row;
	}
	task_label_name(&entry->label, task_names->probes, &row);
	if (entry->by_name)
		row_forget_ids(&row);
	row.exited = entry->dead || entry->scan != task_names->scans;
	return row;
}

struct row task_names_culprit(struct task_names *task_names, uint64_t owner, struct names *pool)
{
	enum kw_owner_kind kind = owner >> KW_OWNER_KIND_SHIFT;
	uint64_t rest = owner & KW_OWNER_ID_MASK;
	autofree char *cgroup =
		kind == KW_OWNER_QUOTA ? cgroup_reader_path(task_names->probes, rest) : NULL;
	struct row row = label_special_row(CLASS_UNKNOWN, ROW_UNKNOWN);
	struct label_text text;

	if (kind == KW_OWNER_TASK)
		row = task_names_row(task_names, owner);
	else if (kind == KW_OWNER_ROW)
		row = label_row(task_names->probes, rest, &text);
	else if (kind == KW_OWNER_QUOTA)
		row = label_special_row(CLASS_THROTTLED, cgroup ?: ROW_UNKNOWN);
	else if (rest == KW_OWNER_IDLE)
		row = label_special_row(CLASS_IDLE, class_name(CLASS_IDLE));
	else if (rest == KW_OWNER_NO_SLOT)
		row = label_special_row(CLASS_TASK, ROW_OVERFLOW);
	row.task.cgroup.path = cgroup ?: row.task.cgroup.path;
	row.cpu = NO_ID;
	row.queue = row.queuer = NULL;
	row.queuer_class = CLASS_NONE;
	row_pool_strings(&row, pool);
	return row;
}

void task_names_release(struct task_names *task_names)
{
	hash_for_each(entry, task_names->entries)
		entry_delete(task_names, entry);
	obstack_free(&task_names->memory, NULL);
}

#include "live/roster.h"

#include "live/labels.h"
#include "live/plan.h"
#include "util/hash.h"

/* A task that has exited is needed until the waits that it had a part in have ended. */
#define LEAST_KEPT 16384

struct roster_entry {
	UT_hash_handle hh;
	uint64_t holder;
	uint64_t scan; /* the last that saw it */
	struct task_label label;
	bool dead;
	bool by_name;
};

/* A holder may stand for many tasks. The one that has execed most knows its process's name best. */
static struct roster_entry *note(struct roster *roster, uint64_t holder, const struct kw_task *slot)
{
	struct roster_entry *entry;
	bool again;

	HASH_FIND(hh, roster->entries, &holder, sizeof(holder), entry);
	if (!entry) {
		entry = mem_alloc(1, sizeof(*entry));
		entry->holder = holder;
		HASH_ADD(hh, roster->entries, holder, sizeof(holder), entry);
	}
	again = entry->scan == roster->scans;
	entry->dead = slot->tag == KW_TAG_DEAD && (!again || entry->dead);
	entry->scan = roster->scans;
	if (!again || slot->exec_id > entry->label.exec_id ||
	    (slot->exec_id == entry->label.exec_id && slot->tid == slot->pid))
		task_label_fill(&entry->label, slot);
	task_label_find_cgroup(&entry->label, roster->probes);
	return entry;
}

static void note_names(struct roster *roster, const struct kw_task *slot, __u32 by)
{
	if (by)
		note(roster, task_holder(slot, by), slot);
	if (holders_have_ids(by))
		note(roster, name_holder(slot, by), slot)->by_name = true;
}

/* Holders are worked out from a copy, so that a rename meanwhile cannot give one a wrong name. */
static void note_slot(struct roster *roster, unsigned int index)
{
	const char *first_comm = roster->probes->victims[index].first_comm;
	struct kw_task copy = roster->probes->tasks[index];
	__u32 by = roster->probes->config.blame.by;

	note(roster, task_holder(&copy, 0), &copy);
	note_names(roster, &copy, by);
	if (memcmp(copy.comm, first_comm, KW_COMM_LEN) != 0) {
		memcpy(copy.comm, first_comm, KW_COMM_LEN);
		note_names(roster, &copy, by);
	}
}

static void entry_free(struct roster_entry *entry)
{
	free(entry->label.cgroup_path);
	free(entry);
}

/* The table is in order of arrival. */
static void forget_oldest(struct roster *roster, size_t keep)
{
	struct roster_entry *entry, *next;

	HASH_ITER(hh, roster->entries, entry, next) {
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow uthash */
		if (HASH_COUNT(roster->entries) <= keep)
			break;
		if (entry->scan != roster->scans) {
			/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow uthash */
			HASH_DEL(roster->entries, entry);
			entry_free(entry);
		}
	}
}

void roster_scan(struct roster *roster)
{
	const struct probes *probes = roster->probes;
	unsigned int slots = plan_slots(&probes->config);

	roster->scans++;
	for (unsigned int i = 2 * probes->config.cpus; i < slots; i++) {
		if (__atomic_load_n(&probes->tasks[i].tag, __ATOMIC_ACQUIRE) != KW_TAG_FREE)
			note_slot(roster, i);
	}
	forget_oldest(roster, MAX(2 * slots, LEAST_KEPT));
}

struct row roster_row(struct roster *roster, uint64_t holder)
{
	struct row row = row_blank(CLASS_TASK);
	struct roster_entry *entry;

	HASH_FIND(hh, roster->entries, &holder, sizeof(holder), entry);
	if (!entry) {
		row.name = row.process = ROW_UNKNOWN;
		return row;
	}
	task_label_name(&entry->label, roster->probes, &row);
	if (entry->by_name)
		row_forget_ids(&row);
	row.exited = entry->dead || entry->scan != roster->scans;
	return row;
}

void roster_release(struct roster *roster)
{
	hash_free(roster->entries, entry_free);
}

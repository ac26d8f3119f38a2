#include "live/collectors/task_reader.h"

#include "live/loader/plan.h"
#include "live/tables/labels.h"
#include "live/tables/tallies.h"
#include "util/mem.h"

#include <string.h>

/* What has been reported of a slot. */
struct task_seen {
	uint64_t runtime;
	uint64_t cpu_ns;
	uint64_t stolen_ns;
	struct seen_waits waits;
	char *cgroup;
	uint32_t slices;
	bool reported;
};

struct task_sighting {
	uint64_t runtime;
	uint64_t waiting_ns;
	uint32_t slot;
	bool dead;
};

void task_reader_init(struct task_reader *reader, const struct probes *probes, bool wanted)
{
	unsigned int slots = plan_slots(&probes->config);

	*reader = (struct task_reader){
		.probes = probes,
		.wanted = wanted,
		.seen = mem_alloc(slots, sizeof(*reader->seen)),
		.seen_hists = mem_alloc(probes->config.hist_mask + 1, sizeof(*reader->seen_hists)),
		.sightings = mem_alloc(slots, sizeof(*reader->sightings)),
	};
}

static bool is_overflow(const struct task_reader *reader, unsigned int slot)
{
	return slot < 2 * reader->probes->config.cpus;
}

void task_reader_scan(struct task_reader *reader, bool dead_only)
{
	const struct probes *probes = reader->probes;
	unsigned int slots = plan_slots(&probes->config);

	reader->nr_sightings = 0;
	for (unsigned int i = probes->config.cpus; i < slots; i++) {
		__u64 tag = __atomic_load_n(&probes->tasks[i].tag, __ATOMIC_ACQUIRE);

		if (tag == KW_TAG_DEAD || (!dead_only && (tag || is_overflow(reader, i))))
			reader->sightings[reader->nr_sightings++] =
				(struct task_sighting){ .runtime =
								kw_once(probes->tasks[i].runtime),
							.slot = i,
							.dead = tag == KW_TAG_DEAD };
	}
}

static int compare_slots(const void *slot, const void *sighting)
{
	return COMPARE(*(const unsigned int *)slot, ((const struct task_sighting *)sighting)->slot);
}

static struct task_sighting *find_sighting(const struct task_reader *reader, unsigned int slot)
{
	return bsearch(&slot, reader->sightings, reader->nr_sightings, sizeof(*reader->sightings),
		       compare_slots);
}

void task_reader_set_running(struct task_reader *reader, unsigned int slot, uint64_t runtime)
{
	struct task_sighting *sighting = find_sighting(reader, slot);

	if (sighting)
		sighting->runtime = MAX(sighting->runtime, runtime);
}

void task_reader_set_waiting(struct task_reader *reader, unsigned int slot, uint64_t waiting_ns)
{
	struct task_sighting *sighting = find_sighting(reader, slot);

	if (sighting)
		sighting->waiting_ns = waiting_ns;
}

/* Returns the part of a worker's runtime that belongs to work items, finished or not. */
static uint64_t time_in_work(const struct kw_task *slot, uint64_t runtime, struct work_reader *work)
{
	uint64_t finished = __atomic_load_n(&slot->work_self, __ATOMIC_ACQUIRE);
	struct kw_work_frame frame = { .start = kw_once(slot->work.start) };
	int64_t running;

	if (!frame.start)
		return kw_once(slot->work_self);
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	frame.base = slot->work.base;
	frame.row = slot->work.row;
	running = (int64_t)(runtime + slot->elsewhere - frame.base);
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	if (running <= 0 || kw_once(slot->work.start) != frame.start)
		return kw_once(slot->work_self);
	work_reader_add_running(work, frame.row, running);
	return finished + running;
}

static void read_runtime(const struct kw_task *slot, uint64_t runtime, struct task_seen *seen,
			 struct work_reader *work, struct row *row)
{
	int64_t own = (int64_t)(runtime - time_in_work(slot, runtime, work) - seen->cpu_ns);
	uint32_t slices = kw_once(slot->slices);

	row->runtime_ns = MAX(runtime, seen->runtime) - seen->runtime;
	row->cpu_ns = MIN((uint64_t)MAX(own, 0), row->runtime_ns);
	row->slices = (uint32_t)(slices - seen->slices);
	seen->runtime += row->runtime_ns;
	seen->cpu_ns += row->cpu_ns;
	seen->slices = slices;
}

/* What was stolen inside a work item stays in that item's row, and so waits for the worker's own
 * time. */
static void take_off_stolen(struct task_reader *reader, unsigned int index, struct row *row)
{
	struct task_seen *seen = &reader->seen[index];

	row->stolen_ns =
		MIN(kw_once(reader->probes->stolen_times[index]) - seen->stolen_ns, row->cpu_ns);
	row->runtime_ns -= row->stolen_ns;
	row->cpu_ns -= row->stolen_ns;
	seen->stolen_ns += row->stolen_ns;
}

static void read_waits(struct task_reader *reader, const struct task_sighting *sighting,
		       struct row *row)
{
	const struct probes *probes = reader->probes;

	if (!probes_watch_waits_of(probes, sighting->slot))
		return;
	row->latency =
		waits_read(&probes->tasks[sighting->slot], &reader->seen[sighting->slot].waits,
			   probes->hists, reader->seen_hists);
	row->waiting_ns = sighting->waiting_ns;
}

static void add_named_row(struct task_reader *reader, unsigned int index, struct row row,
			  struct snapshot *snapshot)
{
	struct task_label label = { .cgroup_path = reader->seen[index].cgroup };

	who_from_slot(&label.who, &reader->probes->tasks[index]);
	task_label_name(&label, reader->probes, &row);
	reader->seen[index].cgroup = label.cgroup_path;
	snapshot_add_row(snapshot, &row);
}

static void emit_if_irq_thread(const struct kw_task *slot, uint64_t runtime, struct task_seen *seen,
			       struct snapshot *snapshot, struct work_reader *work)
{
	struct row row = row_blank(CLASS_TASK);
	struct task_label label = { 0 };

	who_from_slot(&label.who, slot);
	label.who.comm[KW_COMM_LEN - 1] = '\0';
	if (!measured_shows_irq_threads(&snapshot->measured) ||
	    row_irq_of_thread(label.who.comm, label.who.kernel_thread) == NO_ID) {
		time_in_work(slot, runtime, work);
		return;
	}
	read_runtime(slot, runtime, seen, work, &row);
	if (!row.runtime_ns)
		return;
	row.name = label.who.comm;
	row.task.kernel_thread = true;
	row_make_irq_of_thread(&row);
	snapshot_add_row(snapshot, &row);
}

static void emit_slot(struct task_reader *reader, const struct task_sighting *sighting,
		      struct snapshot *snapshot, struct work_reader *work)
{
	const struct kw_task *slot = &reader->probes->tasks[sighting->slot];
	struct row row = row_blank(CLASS_TASK);

	if (!reader->wanted) {
		emit_if_irq_thread(slot, sighting->runtime, &reader->seen[sighting->slot], snapshot,
				   work);
		return;
	}
	/* Then it is still being filled. An exec also marks a slot so, but that one has run. */
	if (kw_once(slot->tag) == KW_TAG_BUSY && !sighting->runtime)
		return;
	if (snapshot->measured.runtime & CLASS_BIT(CLASS_TASK))
		read_runtime(slot, sighting->runtime, &reader->seen[sighting->slot], work, &row);
	if (snapshot->measured.stolen)
		take_off_stolen(reader, sighting->slot, &row);
	if (snapshot->measured.latency & CLASS_BIT(CLASS_TASK))
		read_waits(reader, sighting, &row);
	if (!row.runtime_ns && !row.stolen_ns && !row.slices && !row.latency && !row.waiting_ns)
		return;
	row.exited = sighting->dead;
	row.whole_life = sighting->dead && !reader->seen[sighting->slot].reported;
	reader->seen[sighting->slot].reported = true;
	if (is_overflow(reader, sighting->slot)) {
		row.name = ROW_OVERFLOW;
		row.overflow = true;
		/* Its task may have got the CPU in an earlier window. */
		snapshot->lost[LOSS_TASK_TABLE] = MAX(snapshot->lost[LOSS_TASK_TABLE], 1);
		snapshot_add_row(snapshot, &row);
	} else {
		add_named_row(reader, sighting->slot, row, snapshot);
	}
}

/* The word that lets the kernel take a thing again is cleared last. */
static void free_slot(struct task_reader *reader, unsigned int index)
{
	struct kw_task *slot = &reader->probes->tasks[index];

	if (slot->hist) {
		struct kw_task_hist *hist = &reader->probes->hists[slot->hist - 1];

		memset(&reader->seen_hists[slot->hist - 1], 0, sizeof(*hist));
		memset(hist->buckets, 0, sizeof(hist->buckets));
		__atomic_store_n(&hist->taken, 0, __ATOMIC_RELEASE);
	}
	if (reader->probes->config.steal)
		reader->probes->stolen_times[index] = 0;
	free(reader->seen[index].cgroup);
	reader->seen[index] = (struct task_seen){ 0 };
	memset((char *)slot + sizeof(slot->tag), 0, sizeof(*slot) - sizeof(slot->tag));
	__atomic_store_n(&slot->tag, KW_TAG_FREE, __ATOMIC_RELEASE);
}

void task_reader_emit(struct task_reader *reader, struct snapshot *snapshot,
		      struct work_reader *work)
{
	for (unsigned int i = 0; i < reader->nr_sightings; i++) {
		emit_slot(reader, &reader->sightings[i], snapshot, work);
		if (reader->sightings[i].dead)
			free_slot(reader, reader->sightings[i].slot);
	}
}

void task_reader_release(struct task_reader *reader)
{
	for (unsigned int i = 0; i < plan_slots(&reader->probes->config); i++)
		free(reader->seen[i].cgroup);
	free(reader->seen);
	free(reader->seen_hists);
	free(reader->sightings);
}

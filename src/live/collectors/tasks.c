/* Turns the kernel's task slots into the rows of a window, and frees the slots of dead tasks. */
#include "data/totals.h"
#include "live/collector.h"
#include "live/loader/plan.h"
#include "live/tables/labels.h"
#include "live/tables/tallies.h"

/* Slots are freed between two edges once one in this many is dead. */
#define REAP_DIVISOR 16

/* What has been reported of a slot. */
struct seen_task {
	uint64_t runtime;
	uint64_t cpu_ns;
	uint64_t stolen_ns;
	struct seen_waits waits;
	char *cgroup;
	uint32_t slices;
	bool reported;
	bool awaits_lifetime; /* it has a row in this window, from before the edge */
};

struct scanned_slot {
	uint64_t runtime;
	uint64_t waiting_ns;
	uint32_t index;
	bool dead;
};

struct tasks_state {
	struct collect_context *context;
	const struct probes *probes;
	bool has_rows;			 /* one for each task; if not, only IRQ threads get one */
	struct seen_task *seen;		 /* by slot */
	struct kw_task_hist *seen_hists; /* parallel to the kernel's pool */
	struct scanned_slot *scanned;	 /* in order of index */
	unsigned int nr_scanned;
	uint64_t retired; /* the kernel's count of dead slots, when a poll last freed them */
};

static int collector_open(struct collect_context *context, void **state)
{
	struct tasks_state *tasks = *state = mem_new(struct tasks_state, .context = context);
	const struct kw_config *config = &context->probes.config;
	const struct query *query = context->query;

	tasks->probes = &context->probes;
	tasks->has_rows =
		((query->runtime | query->latency) & CLASS_BIT(CLASS_TASK)) && !query->tasks_by_cpu;
	tasks->seen = mem_alloc(plan_slots(config), sizeof(*tasks->seen));
	tasks->seen_hists = mem_alloc(config->hist_mask + 1, sizeof(*tasks->seen_hists));
	tasks->scanned = mem_alloc(plan_slots(config), sizeof(*tasks->scanned));
	return 0;
}

static void collector_poll(void *state)
{
	struct tasks_state *tasks = state;
	uint64_t retired = SUM_OVER_CPUS(tasks->probes, cpus, retired);

	if (retired - tasks->retired > tasks->probes->config.slot_mask / REAP_DIVISOR) {
		tasks->retired = retired;
		tasks->context->pass = MAX(tasks->context->pass, PASS_REAP);
	}
}

/* The table starts with an idle slot for each CPU, and then an overflow slot for each. */
static bool is_overflow(const struct tasks_state *tasks, unsigned int index)
{
	return index < 2 * tasks->probes->config.cpus;
}

/* Such a task keeps its slot for now, since the next window may have the end of its last sleep. */
static bool outlived_edge(const struct tasks_state *tasks, unsigned int index)
{
	const struct collect_context *context = tasks->context;

	return context->pass == PASS_EDGE && tasks->probes->config.sleeps.sums &&
	       tasks->probes->sleepers[index].died > context->now_ns;
}

static void collector_scan(void *state)
{
	struct tasks_state *tasks = state;
	const struct kw_task *table = tasks->probes->tasks;
	unsigned int slots = plan_slots(&tasks->probes->config);
	bool all = tasks->context->pass >= PASS_FULL;

	tasks->nr_scanned = 0;
	for (unsigned int i = tasks->probes->config.cpus; i < slots; i++) {
		__u64 tag = __atomic_load_n(&table[i].tag, __ATOMIC_ACQUIRE);

		if (tag == KW_TAG_DEAD || (all && (tag || is_overflow(tasks, i))))
			tasks->scanned[tasks->nr_scanned++] =
				(struct scanned_slot){ .runtime = kw_once(table[i].runtime),
						       .index = i,
						       .dead = tag == KW_TAG_DEAD &&
							       !outlived_edge(tasks, i) };
	}
}

static int compare_index(const void *index, const void *scanned)
{
	return COMPARE(*(const unsigned int *)index, ((const struct scanned_slot *)scanned)->index);
}

static struct scanned_slot *find_scanned(const struct tasks_state *tasks, unsigned int index)
{
	return bsearch(&index, tasks->scanned, tasks->nr_scanned, sizeof(*tasks->scanned),
		       compare_index);
}

/* A slot's runtime leaves out the slice that is still open, which only the ledger has. */
static void add_open_slices(struct tasks_state *tasks)
{
	for (unsigned int cpu = 0; cpu < tasks->probes->config.cpus; cpu++) {
		const struct ledger_copy *ledger = &tasks->context->ledgers[cpu];
		struct scanned_slot *scanned = find_scanned(tasks, ledger->slot);

		if (scanned && !tasks->probes->cpus[cpu].unwatched)
			scanned->runtime =
				MAX(scanned->runtime,
				    ledger_running_total(ledger, tasks->context->now_ns));
	}
}

static void add_open_waits(struct tasks_state *tasks)
{
	struct collect_context *context = tasks->context;
	const struct open_waits *waits =
		open_waits_at(&context->waits, tasks->probes, context->window);

	array_for_each(wait, waits->at, waits->count) {
		struct scanned_slot *scanned = find_scanned(tasks, wait->slot);
		struct row row = row_blank(CLASS_TASK);

		row.cpu = (int)wait->cpu;
		row.waiting_ns = context->now_ns - wait->since;
		if (!context->query->tasks_by_cpu && scanned)
			scanned->waiting_ns = row.waiting_ns;
		else if (context->query->tasks_by_cpu && wait->cpu != UNKNOWN_CPU)
			snapshot_add_row(context->window, &row);
	}
}

/*
 * Returns the part of a worker's runtime that belongs to work items, finished or not. The time of
 * an unfinished item is also passed on to the work collector.
 */
static uint64_t time_in_work(struct tasks_state *tasks, const struct scanned_slot *scanned)
{
	const struct kw_task *slot = &tasks->probes->tasks[scanned->index];
	uint64_t finished = __atomic_load_n(&slot->work_self, __ATOMIC_ACQUIRE);
	struct kw_work_frame frame = { .start = kw_once(slot->work.start) };
	int64_t running;

	if (!frame.start)
		return kw_once(slot->work_self);
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	frame.base = slot->work.base;
	frame.row = slot->work.row;
	running = (int64_t)(scanned->runtime + slot->elsewhere - frame.base);
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	if (running <= 0 || kw_once(slot->work.start) != frame.start)
		return kw_once(slot->work_self);
	if (frame.row < tasks->probes->config.rows)
		tasks->context->running_work_ns[frame.row] += running;
	return finished + running;
}

static void read_runtime(struct tasks_state *tasks, const struct scanned_slot *scanned,
			 struct row *row)
{
	struct seen_task *seen = &tasks->seen[scanned->index];
	int64_t own = (int64_t)(scanned->runtime - time_in_work(tasks, scanned) - seen->cpu_ns);
	uint32_t slices = kw_once(tasks->probes->tasks[scanned->index].slices);

	row->runtime_ns = MAX(scanned->runtime, seen->runtime) - seen->runtime;
	row->cpu_ns = MIN((uint64_t)MAX(own, 0), row->runtime_ns);
	row->slices = (uint32_t)(slices - seen->slices);
	seen->runtime += row->runtime_ns;
	seen->cpu_ns += row->cpu_ns;
	seen->slices = slices;
}

/* Time stolen inside a work item stays in the item's row, and comes off the worker's own later. */
static void subtract_stolen(struct tasks_state *tasks, unsigned int index, struct row *row)
{
	struct seen_task *seen = &tasks->seen[index];

	row->stolen_ns =
		MIN(kw_once(tasks->probes->stolen_times[index]) - seen->stolen_ns, row->cpu_ns);
	row->runtime_ns -= row->stolen_ns;
	row->cpu_ns -= row->stolen_ns;
	seen->stolen_ns += row->stolen_ns;
}

static void add_named_row(struct tasks_state *tasks, unsigned int index, struct row row)
{
	struct task_label label = { .cgroup_path = tasks->seen[index].cgroup };

	identity_from_slot(&label.who, &tasks->probes->tasks[index]);
	task_label_name(&label, tasks->probes, &row);
	tasks->seen[index].cgroup = label.cgroup_path;
	snapshot_add_row(tasks->context->window, &row);
	if (tasks->context->measured.sleeps)
		sleep_accounts_move_rows(&tasks->context->sleep_accounts, index, &row,
					 tasks->context->window);
}

static void emit_if_irq_thread(struct tasks_state *tasks, const struct scanned_slot *scanned)
{
	struct row row = row_blank(CLASS_TASK);
	struct kw_identity who = { 0 };

	identity_from_slot(&who, &tasks->probes->tasks[scanned->index]);
	who.comm[KW_COMM_LEN - 1] = '\0';
	if (!measured_shows_irq_threads(&tasks->context->measured) ||
	    row_irq_of_thread(who.comm, who.kernel_thread) == NO_ID) {
		time_in_work(tasks, scanned);
		return;
	}
	read_runtime(tasks, scanned, &row);
	if (!row.runtime_ns)
		return;
	row.name = who.comm;
	row.task.kernel_thread = true;
	row_make_irq_of_thread(&row);
	snapshot_add_row(tasks->context->window, &row);
}

/* Returns false for a task whose sleeps are not measured, unless its other amounts are wanted. */
static bool read_split(struct tasks_state *tasks, const struct scanned_slot *scanned,
		       struct row *row)
{
	struct collect_context *context = tasks->context;

	if (is_overflow(tasks, scanned->index))
		return true;
	if (!tasks->probes->sleepers[scanned->index].wanted)
		return context->query->keeps_all_tasks;
	row->wall = sleep_accounts_take_split(&context->sleep_accounts, scanned->index,
					      scanned->dead, context->window,
					      context->pass == PASS_EDGE ? context->now_ns : 0);
	return true;
}

static bool has_amounts(const struct row *row, const struct seen_task *seen)
{
	return row->runtime_ns || row->stolen_ns || row->slices || row->latency ||
	       row->waiting_ns || row->wall.wait_ns || row->wall.asleep_ns ||
	       (row->wall.lifetime_ns && seen->awaits_lifetime);
}

static void emit_task(struct tasks_state *tasks, const struct scanned_slot *scanned)
{
	const struct probes *probes = tasks->probes;
	struct snapshot *window = tasks->context->window;
	struct kw_task *slot = &probes->tasks[scanned->index];
	struct seen_task *seen = &tasks->seen[scanned->index];
	struct row row = row_blank(CLASS_TASK);

	/* The kernel is still filling the slot. An exec also makes it busy, but after a run. */
	if (kw_once(slot->tag) == KW_TAG_BUSY && !scanned->runtime)
		return;
	if (window->measured.runtime & CLASS_BIT(CLASS_TASK))
		read_runtime(tasks, scanned, &row);
	if (window->measured.stolen)
		subtract_stolen(tasks, scanned->index, &row);
	if ((window->measured.latency & CLASS_BIT(CLASS_TASK)) &&
	    probes_tracks_waits(probes, scanned->index)) {
		row.latency = waits_read(slot, &seen->waits, probes->hists, tasks->seen_hists);
		row.waiting_ns = scanned->waiting_ns;
	}
	if ((window->measured.sleeps && !read_split(tasks, scanned, &row)) ||
	    !has_amounts(&row, seen)) {
		row_release(&row);
		return;
	}
	seen->awaits_lifetime = !row.wall.lifetime_ns;
	row.exited = scanned->dead;
	row.whole_life = scanned->dead && !seen->reported;
	seen->reported = true;
	if (is_overflow(tasks, scanned->index)) {
		row.name = ROW_OVERFLOW;
		row.overflow = true;
		/* The kernel counts this loss at a switch, which may be in an earlier window. */
		window->lost[LOSS_TASK_TABLE] = MAX(window->lost[LOSS_TASK_TABLE], 1);
		snapshot_add_row(window, &row);
	} else {
		add_named_row(tasks, scanned->index, row);
	}
}

/* `taken` and `tag` are cleared last, since they let the kernel reuse the memory. */
static void free_slot(struct tasks_state *tasks, unsigned int index)
{
	struct kw_task *slot = &tasks->probes->tasks[index];

	if (slot->hist) {
		struct kw_task_hist *hist = &tasks->probes->hists[slot->hist - 1];

		memset(&tasks->seen_hists[slot->hist - 1], 0, sizeof(*hist));
		memset(hist->buckets, 0, sizeof(hist->buckets));
		__atomic_store_n(&hist->taken, 0, __ATOMIC_RELEASE);
	}
	if (tasks->probes->config.steal)
		tasks->probes->stolen_times[index] = 0;
	if (tasks->context->measured.sleeps)
		sleep_accounts_forget(&tasks->context->sleep_accounts, index);
	if (tasks->probes->config.sleeps.timed)
		tasks->probes->sleepers[index] = (struct kw_sleeper){ 0 };
	free(tasks->seen[index].cgroup);
	tasks->seen[index] = (struct seen_task){ 0 };
	memset((char *)slot + sizeof(slot->tag), 0, sizeof(*slot) - sizeof(slot->tag));
	__atomic_store_n(&slot->tag, KW_TAG_FREE, __ATOMIC_RELEASE);
}

static void collector_collect(void *state)
{
	struct tasks_state *tasks = state;

	if (tasks->context->pass == PASS_EDGE) {
		add_open_slices(tasks);
		add_open_waits(tasks);
	}
	array_for_each(scanned, tasks->scanned, tasks->nr_scanned) {
		if (tasks->has_rows)
			emit_task(tasks, scanned);
		else
			emit_if_irq_thread(tasks, scanned);
		if (scanned->dead)
			free_slot(tasks, scanned->index);
	}
	tasks->nr_scanned = 0;
}

static void collector_close(void *state)
{
	struct tasks_state *tasks = state;

	for (unsigned int i = 0; i < plan_slots(&tasks->probes->config); i++)
		free(tasks->seen[i].cgroup);
	free(tasks->seen);
	free(tasks->seen_hists);
	free(tasks->scanned);
}

const struct collector_ops tasks_collector = {
	.open = collector_open,
	.poll = collector_poll,
	.scan = collector_scan,
	.collect = collector_collect,
	.close = collector_close,
};

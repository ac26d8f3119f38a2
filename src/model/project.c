#include "model/project.h"

#include "model/group.h"
#include "util/mem.h"

#define TASKS CLASS_BIT(CLASS_TASK)
#define WORK_ITEMS CLASS_BIT(CLASS_WORKQUEUE)

static bool filter_drops_a_cpu(const struct snapshot *snapshot, const struct filter *filter)
{
	for (size_t i = 0; i < snapshot->nr_cpus; i++) {
		if (!ids_allow(&filter->cpus, snapshot->cpus[i].cpu))
			return true;
	}
	return false;
}

/* A task's row is of all the CPUs that were watched. */
static bool must_split_tasks(const struct snapshot *snapshot, const struct query *query)
{
	if (query->events && !query->optional)
		return false;
	if (!query->tasks_by_cpu && !filter_drops_a_cpu(snapshot, query->filter))
		return false;
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		if (snapshot->rows[i].class == CLASS_TASK && snapshot->rows[i].cpu == NO_ID)
			return true;
	}
	return false;
}

static unsigned int stack_keys_to_filter(const struct filter *filter)
{
	return (filter->pids.count || filter->tids.count ? BY(THREAD) : 0) |
	       (filter->cpus.count ? BY(CPU) : 0) | (filter->cgroup ? BY(CGROUP) : 0) |
	       (filter->classes && filter->classes != CLASSES_ALL ? BY(CONTEXT) : 0);
}

static const char *profile_obstacle(const struct profile *profile, const struct query *query)
{
	unsigned int missing = narrow_stack_keys(query);

	if (!profile)
		return query->optional ? NULL : "profile; make one with `kwork record --profile'";
	missing &= ~profile->keys;
	if (missing & BY(SRCLINE))
		return "source lines; give `-s srcline' to the `kwork profile' that makes it";
	return missing ? "such key for its samples; `kwork record --profile' keeps thread, cpu, "
			 "cgroup and context"
		       : NULL;
}

static const char *class_obstacle(const struct measured *measured, const struct query *query)
{
	if (query->events)
		return query->events & measured->events
			       ? NULL
			       : "trace events of the chosen classes; `kwork record' keeps them";
	if (query->runtime && !(query->runtime & measured->runtime))
		return "runtimes of the chosen classes; `kwork record' keeps them";
	if (query->latency && !(query->latency & measured->latency))
		return "latencies of the chosen classes; `kwork record' keeps them";
	return NULL;
}

/* The keys by which rows that were saved in these groups can be grouped again. */
static unsigned int keys_within(unsigned int by)
{
	by |= by & BY(THREAD) ? BY(PROCESS) | BY(COMM) : 0;
	by |= by & (BY(NAME) | BY(COMM)) ? BY(NAME) | BY(COMM) : 0;
	return by | BY(HOST) | (by & ~(BY(CPU) | BY(HOST)) ? BY(CLASS) : 0);
}

static bool lacks_saved_keys(const struct snapshot *snapshot, const struct query *query)
{
	const struct filter *filter = query->filter;
	unsigned int needed = query->by | (filter->tids.count ? BY(THREAD) : 0) |
			      (filter->pids.count ? BY(PROCESS) : 0) |
			      (filter->cgroup ? BY(CGROUP) : 0) |
			      (filter->name || query->optional ? BY(NAME) : 0) |
			      (filter_drops_a_cpu(snapshot, filter) ? BY(CPU) : 0);

	return snapshot->by && (needed & ~keys_within(snapshot->by));
}

static bool has_a_chosen_cpu(const struct snapshot *snapshot, const struct filter *filter)
{
	for (size_t i = 0; i < snapshot->nr_cpus; i++) {
		if (ids_have(&filter->cpus, snapshot->cpus[i].cpu))
			return true;
	}
	return !filter->cpus.count;
}

static const char *key_obstacle(const struct snapshot *snapshot, const struct query *query)
{
	const struct measured *measured = &snapshot->measured;
	const struct filter *filter = query->filter;
	bool tasks = ((query->runtime & measured->runtime) | (query->latency & measured->latency)) &
		     TASKS;

	if (tasks && !measured->cgroups &&
	    (filter->cgroup ||
	     ((query->keys & BY(CGROUP)) && !query->optional && !query->optional_keys)))
		return "cgroups; `kwork record' keeps them";
	if (lacks_saved_keys(snapshot, query))
		return "rows by that key, since it was saved with another --by";
	if (!has_a_chosen_cpu(snapshot, filter))
		return "such CPU; `kwork top -i' lists those that it has";
	if (query->optional)
		return NULL;
	if ((query->keys & BY(QUEUER)) && !measured->queuers && !query->optional_keys)
		return "queuers; `kwork record' keeps them";
	if (tasks && (query->latency || filter_picks_tasks(filter)) &&
	    must_split_tasks(snapshot, query))
		return "CPU for each task's time; give -C or --by cpu to the command that makes it";
	return NULL;
}

const char *narrow_obstacle(const struct snapshot *snapshot, const struct query *query)
{
	const char *obstacle = NULL;

	if (query->sections & SECTION(PROFILE))
		obstacle = profile_obstacle(snapshot->profile, query);
	if (query->optional)
		return obstacle ?: key_obstacle(snapshot, query);
	if ((query->sections & SECTION(BLAME)) && !snapshot->blame)
		return "blame; make some with `kwork record --blame'";
	if ((query->sections & SECTION(BLAME)) && query->blame_min_ns > snapshot->blame->min_ns)
		return "blame for that --min alone; leave it out, or use `kwork timehist -k sched'";
	return obstacle ?: class_obstacle(&snapshot->measured, query) ?: key_obstacle(snapshot, query);
}

static void drop_keys(struct row *row, const struct query *query)
{
	if (!(query->keys & BY(CGROUP)) && row->class == CLASS_TASK)
		row->task.cgroup.path = NULL;
	if (!(query->keys & BY(QUEUE)) && !(query->keys & BY(QUEUER)))
		row->queue = NULL;
	if (!(query->keys & BY(QUEUER))) {
		row->queuer = NULL;
		row->queuer_class = CLASS_NONE;
	}
}

static void narrow_row(struct row *row, const struct measured *measured)
{
	unsigned int classes;

	if (row->class == CLASS_TASK && row->runtime_ns && measured_shows_irq_threads(measured) &&
	    row_irq_of_thread(row->name, row->task.kernel_thread) != NO_ID)
		row_make_irq_of_thread(row);
	classes = row->class ? CLASS_BIT(row->class) : CLASSES_WORK;
	if (!(measured->runtime & classes)) {
		stats_free(row->runtime);
		row->runtime = NULL;
		row->cpu_ns = row->runtime_ns = row->stolen_ns = row->slices = 0;
	}
	if (!(measured->latency & classes)) {
		stats_free(row->latency);
		row->latency = NULL;
		row->waiting_ns = 0;
	}
}

static bool has_amounts(const struct row *row, const void *unused)
{
	return row->runtime || row->latency || row->cpu_ns || row->runtime_ns || row->stolen_ns ||
	       row->slices || row->waiting_ns || (row->cpu != NO_ID && row->class == CLASS_TASK);
}

/* Before a sum can fold a chosen task among the others. */
static bool is_work_or_chosen(const struct row *row, const void *filter)
{
	return row->class != CLASS_TASK || filter_allows_keys(filter, row);
}

static bool is_work(const struct row *row, const void *unused)
{
	return row->class != CLASS_TASK;
}

/* Each CPU's own sum is all that is known. */
static void split_tasks(struct snapshot *snapshot, const struct query *query)
{
	snapshot_keep_rows(snapshot, is_work, NULL);
	snapshot->measured.latency &= ~TASKS;
	blame_free(snapshot->blame);
	snapshot->blame = NULL;
	if (!(snapshot->measured.runtime & query->runtime & TASKS))
		return;
	for (size_t i = 0; i < snapshot->nr_cpus; i++)
		snapshot_add_tasks_of_cpu(snapshot, &snapshot->cpus[i],
					  query->tasks_by_cpu ? NULL : ROW_ALL_TASKS);
}

void measured_project(struct measured *measured, const struct query *query)
{
	measured->runtime &= query->runtime;
	measured->latency &= query->latency;
	measured->events &= query->events;
	measured->events_min_ns =
		measured->events ? MAX(measured->events_min_ns, query->events_min_ns) : 0;
	measured->steal &= measured->runtime != 0;
	measured->stolen &= (measured->runtime & TASKS) != 0;
	measured->cgroups &= (query->keys & BY(CGROUP)) != 0;
	measured->missing &= query->sampling.chains ? ~0U : ~MISSING_BIT(MISSING_CHAINS);
	measured->missing &= (query->keys & BY(CGROUP)) ? ~0U : ~MISSING_BIT(MISSING_CGROUP_V2);
	measured->queuers &= (query->keys & BY(QUEUER)) &&
			     ((measured->runtime | measured->latency) & WORK_ITEMS);
}

unsigned int narrow_stack_keys(const struct query *query)
{
	/* Without contexts, a name still picks tasks. */
	unsigned int spared = query->filter->name ? BY(CONTEXT) : 0;

	return (query->sampling.keys & ~spared) | stack_keys_to_filter(query->filter);
}

static bool narrow_stack(struct stack *stack, const void *context)
{
	const struct query *query = context;
	unsigned int keys = query->optional ? ~0U : query->sampling.keys;
	struct stack keyless = stack_blank();

	if (!filter_allows_stack_keys(query->filter, stack))
		return false;
	task_keep_keys(&stack->task, keys);
	stack->cpu = keys & BY(CPU) ? stack->cpu : keyless.cpu;
	stack->context = keys & BY(CONTEXT) ? stack->context : NULL;
	stack->class = keys & BY(CONTEXT) ? stack->class : keyless.class;
	stack->depth = query->sampling.chains ? stack->depth : 1;
	return true;
}

static void narrow_profile(struct snapshot *snapshot, const struct query *query)
{
	if (query->sections & SECTION(PROFILE)) {
		profile_adapt(&snapshot->profile, narrow_stack, query);
		snapshot->profile->keys &= query->optional ? ~0U : query->sampling.keys;
		snapshot->profile->chains &= query->sampling.chains;
	} else {
		profile_free(snapshot->profile);
		snapshot->profile = NULL;
	}
}

static void narrow_blame(struct snapshot *snapshot, const struct query *query)
{
	if (!(query->sections & SECTION(BLAME))) {
		blame_free(snapshot->blame);
		snapshot->blame = NULL;
	}
	for (size_t i = 0; snapshot->blame && i < snapshot->blame->nr_victims; i++) {
		struct victim *victim = &snapshot->blame->victims[i];

		drop_keys(&victim->row, query);
		for (size_t c = 0; c < victim->nr_culprits; c++)
			drop_keys(&victim->culprits[c], query);
	}
}

static void narrow_losses(struct snapshot *snapshot)
{
	const struct measured *measured = &snapshot->measured;
	unsigned int held = (snapshot->profile ? AFFECTS_PROFILE : 0) |
			    (snapshot->blame ? AFFECTS_BLAME : 0) |
			    (measured->events ? AFFECTS_EVENTS : 0) |
			    (measured->queuers ? AFFECTS_QUEUERS : 0) |
			    (measured->runtime | measured->latency ? AFFECTS_TIMES : 0);

	for (enum loss loss = 0; loss < LOSSES; loss++) {
		if (!(loss_kind(loss)->affects & held))
			snapshot->lost[loss] = snapshot->lost_ns[loss] = 0;
	}
}

bool snapshot_project(struct snapshot *snapshot, const struct query *query)
{
	bool split = must_split_tasks(snapshot, query);

	if (split)
		split_tasks(snapshot, query);
	measured_project(&snapshot->measured, query);
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		narrow_row(&snapshot->rows[i], &snapshot->measured);
		if (!snapshot->by)
			drop_keys(&snapshot->rows[i], query);
	}
	snapshot_keep_rows(snapshot, has_amounts, NULL);
	if (snapshot->profile)
		narrow_profile(snapshot, query);
	narrow_blame(snapshot, query);
	if (filter_picks_tasks(query->filter))
		snapshot_keep_rows(snapshot, is_work_or_chosen, query->filter);
	if (filter_picks_tasks(query->filter) && snapshot->blame)
		blame_keep(snapshot->blame, is_work_or_chosen, query->filter);
	narrow_losses(snapshot);
	return split && !query->tasks_by_cpu && (snapshot->measured.runtime & TASKS);
}

bool narrow_event(struct trace_event *event, const struct query *query)
{
	drop_keys(&event->row, query);
	for (size_t i = 0; i < event->nr_culprits; i++)
		drop_keys(&event->culprits[i], query);
	event->depth = MIN(event->depth, query->chain_depth);
	return event->lost || ((query->events & CLASS_BIT(event->row.class)) &&
			       event_reaches(event, query->events_min_ns));
}

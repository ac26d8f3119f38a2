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
static bool must_split_tasks(const struct snapshot *snapshot, const struct request *request)
{
	if (request->events && !request->anything)
		return false;
	if (!request->tasks_by_cpu && !filter_drops_a_cpu(snapshot, request->filter))
		return false;
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		if (snapshot->rows[i].class == CLASS_TASK && snapshot->rows[i].cpu == ROW_ABSENT)
			return true;
	}
	return false;
}

static unsigned int stack_keys_to_filter(const struct filter *filter)
{
	return (filter->pids.count || filter->tids.count ? STACK_THREAD : 0) |
	       (filter->cpus.count ? STACK_CPU : 0) | (filter->cgroup ? STACK_CGROUP : 0) |
	       (filter->classes && filter->classes != CLASSES_ALL ? STACK_CONTEXT : 0);
}

static const char *profile_obstacle(const struct profile *profile, const struct request *request)
{
	unsigned int missing = narrow_stack_keys(request);

	if (!profile)
		return request->anything ? NULL : "profile; make one with `kwork record --profile'";
	missing &= ~profile->keys;
	if (missing & STACK_SRCLINE)
		return "source lines; give `-s srcline' to the `kwork profile' that makes it";
	return missing ? "such key for its samples; `kwork record --profile' keeps thread, cpu, "
			 "cgroup and context"
		       : NULL;
}

static const char *class_obstacle(const struct measured *measured, const struct request *request)
{
	if (request->events)
		return request->events & measured->events
			       ? NULL
			       : "trace events of the chosen classes; `kwork record' keeps them";
	if (request->runtime && !(request->runtime & measured->runtime))
		return "runtimes of the chosen classes; `kwork record' keeps them";
	if (request->latency && !(request->latency & measured->latency))
		return "latencies of the chosen classes; `kwork record' keeps them";
	return NULL;
}

/* The keys by which rows that were saved in these groups can be grouped again. */
static unsigned int keys_within(unsigned int by)
{
	by |= by & BY_THREAD ? BY_PROCESS | BY_COMM : 0;
	by |= by & (BY_NAME | BY_COMM) ? BY_NAME | BY_COMM : 0;
	return by | BY_HOST | (by & ~(BY_CPU | BY_HOST) ? BY_CLASS : 0);
}

static bool lacks_saved_keys(const struct snapshot *snapshot, const struct request *request)
{
	const struct filter *filter = request->filter;
	unsigned int needed = request->by | (filter->tids.count ? BY_THREAD : 0) |
			      (filter->pids.count ? BY_PROCESS : 0) |
			      (filter->cgroup ? BY_CGROUP : 0) |
			      (filter->name || request->anything ? BY_NAME : 0) |
			      (filter_drops_a_cpu(snapshot, filter) ? BY_CPU : 0);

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

static const char *key_obstacle(const struct snapshot *snapshot, const struct request *request)
{
	const struct measured *measured = &snapshot->measured;
	const struct filter *filter = request->filter;
	bool tasks =
		((request->runtime & measured->runtime) | (request->latency & measured->latency)) &
		TASKS;

	if (tasks && !measured->cgroups &&
	    (filter->cgroup ||
	     (request->cgroups && !request->anything && !request->keys_are_optional)))
		return "cgroups; `kwork record' keeps them";
	if (lacks_saved_keys(snapshot, request))
		return "rows by that key, since it was saved with another --by";
	if (!has_a_chosen_cpu(snapshot, filter))
		return "such CPU; `kwork top -i' lists those that it has";
	if (request->anything)
		return NULL;
	if (request->queuers && !measured->queuers && !request->keys_are_optional)
		return "queuers; `kwork record' keeps them";
	if (tasks && (request->latency || filter_picks_tasks(filter)) &&
	    must_split_tasks(snapshot, request))
		return "CPU for each task's time; give -C or --by cpu to the command that makes it";
	return NULL;
}

const char *narrow_obstacle(const struct snapshot *snapshot, const struct request *request)
{
	const char *obstacle = NULL;

	if (request->sampling.wanted)
		obstacle = profile_obstacle(snapshot->profile, request);
	if (request->anything)
		return obstacle ?: key_obstacle(snapshot, request);
	if (request->blame && !snapshot->blame)
		return "blame; make some with `kwork record --blame'";
	if (request->blame && request->blame_min_ns > snapshot->blame->min_ns)
		return "blame for that --min alone; leave it out, or use `kwork timehist -k sched'";
	return obstacle ?: class_obstacle(&snapshot->measured, request) ?: key_obstacle(snapshot, request);
}

static void drop_keys(struct row *row, const struct request *request)
{
	if (!request->cgroups && row->class == CLASS_TASK)
		row->cgroup = NULL;
	if (!request->queues && !request->queuers)
		row->queue = NULL;
	if (!request->queuers) {
		row->queuer = NULL;
		row->queuer_class = CLASS_NONE;
	}
}

static void narrow_row(struct row *row, const struct measured *measured)
{
	unsigned int classes;

	if (row->class == CLASS_TASK && row->runtime_ns && measured_shows_irq_threads(measured) &&
	    row_irq_of_thread(row->name, row->kernel_thread) != ROW_ABSENT)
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
	       row->slices || row->waiting_ns ||
	       (row->cpu != ROW_ABSENT && row->class == CLASS_TASK);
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
static void split_tasks(struct snapshot *snapshot, const struct request *request)
{
	snapshot_keep_rows(snapshot, is_work, NULL);
	snapshot->measured.latency &= ~TASKS;
	blame_free(snapshot->blame);
	snapshot->blame = NULL;
	if (!(snapshot->measured.runtime & request->runtime & TASKS))
		return;
	for (size_t i = 0; i < snapshot->nr_cpus; i++)
		snapshot_add_tasks_of_cpu(snapshot, &snapshot->cpus[i],
					  request->tasks_by_cpu ? NULL : ROW_ALL_TASKS);
}

void measured_project(struct measured *measured, const struct request *request)
{
	measured->runtime &= request->runtime;
	measured->latency &= request->latency;
	measured->events &= request->events;
	measured->events_min_ns =
		measured->events ? MAX(measured->events_min_ns, request->events_min_ns) : 0;
	measured->steal &= measured->runtime != 0;
	measured->stolen &= (measured->runtime & TASKS) != 0;
	measured->cgroups &= request->cgroups;
	measured->missing &= request->sampling.chains ? ~0U : ~MISSING_BIT(MISSING_CHAINS);
	measured->missing &= request->cgroups ? ~0U : ~MISSING_BIT(MISSING_CGROUP_V2);
	measured->queuers &=
		request->queuers && ((measured->runtime | measured->latency) & WORK_ITEMS);
}

unsigned int narrow_stack_keys(const struct request *request)
{
	/* Without contexts, a name still picks tasks. */
	unsigned int spared = request->filter->name ? STACK_CONTEXT : 0;

	return (request->sampling.keys & ~spared) | stack_keys_to_filter(request->filter);
}

static bool narrow_stack(struct stack *stack, const void *context)
{
	const struct request *request = context;
	unsigned int keys = request->anything ? ~0U : request->sampling.keys;
	struct stack keyless = stack_blank();

	if (!filter_allows_stack_keys(request->filter, stack))
		return false;
	if (!(keys & STACK_THREAD)) {
		stack->tid = stack->pid = keyless.pid;
		stack->start_ns = stack->process_start_ns = stack->exec_id = 0;
	}
	stack->cpu = keys & STACK_CPU ? stack->cpu : keyless.cpu;
	stack->cgroup = keys & STACK_CGROUP ? stack->cgroup : NULL;
	stack->context = keys & STACK_CONTEXT ? stack->context : NULL;
	stack->class = keys & STACK_CONTEXT ? stack->class : keyless.class;
	stack->depth = request->sampling.chains ? stack->depth : 1;
	return true;
}

static void narrow_profile(struct snapshot *snapshot, const struct request *request)
{
	if (request->sampling.wanted) {
		profile_adapt(&snapshot->profile, narrow_stack, request);
		snapshot->profile->keys &= request->anything ? ~0U : request->sampling.keys;
		snapshot->profile->chains &= request->sampling.chains;
	} else {
		profile_free(snapshot->profile);
		snapshot->profile = NULL;
	}
}

static void narrow_blame(struct snapshot *snapshot, const struct request *request)
{
	if (!request->blame) {
		blame_free(snapshot->blame);
		snapshot->blame = NULL;
	}
	for (size_t i = 0; snapshot->blame && i < snapshot->blame->nr_victims; i++) {
		struct victim *victim = &snapshot->blame->victims[i];

		drop_keys(&victim->task, request);
		for (size_t c = 0; c < victim->nr_culprits; c++)
			drop_keys(&victim->culprits[c], request);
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

bool snapshot_project(struct snapshot *snapshot, const struct request *request)
{
	bool split = must_split_tasks(snapshot, request);

	if (split)
		split_tasks(snapshot, request);
	measured_project(&snapshot->measured, request);
	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		narrow_row(&snapshot->rows[i], &snapshot->measured);
		if (!snapshot->by)
			drop_keys(&snapshot->rows[i], request);
	}
	snapshot_keep_rows(snapshot, has_amounts, NULL);
	if (snapshot->profile)
		narrow_profile(snapshot, request);
	narrow_blame(snapshot, request);
	if (filter_picks_tasks(request->filter))
		snapshot_keep_rows(snapshot, is_work_or_chosen, request->filter);
	if (filter_picks_tasks(request->filter) && snapshot->blame)
		blame_keep(snapshot->blame, is_work_or_chosen, request->filter);
	narrow_losses(snapshot);
	return split && !request->tasks_by_cpu && (snapshot->measured.runtime & TASKS);
}

bool narrow_event(struct trace_event *event, const struct request *request)
{
	drop_keys(&event->row, request);
	for (size_t i = 0; i < event->nr_culprits; i++)
		drop_keys(&event->culprits[i], request);
	event->depth = MIN(event->depth, request->chain_depth);
	return event->lost || ((request->events & CLASS_BIT(event->row.class)) &&
			       event_reaches(event, request->events_min_ns));
}

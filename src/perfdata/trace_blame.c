/* Splits each wait among the CPU's owners, using the timelines of timeline.h. */
#include "model/snapshot.h"
#include "perfdata/trace.h"

#define MIN_ROWS_TO_SORT 4096

/* A timeline outlives tasks, so it names owners by their index in a list that only grows. */
static uint32_t owner_of_row(struct trace *trace, const struct row *from, uint32_t *owner)
{
	struct row row;

	if (*owner)
		return *owner;
	row = *from;
	row.cpu = NO_ID;
	row.queue = NULL;
	row.runtime_ns = row.cpu_ns = row.slices = 0;
	row.wall = (struct wall_split){ 0 };
	*array_push(trace->owners, trace->nr_owners) = row;
	return *owner = trace->nr_owners - 1;
}

static uint32_t owner_now(struct trace *trace, const struct trace_cpu *cpu)
{
	struct trace_work *work = trace_work_now(trace, cpu);

	if (work)
		return owner_of_row(trace, &work->row, &work->owner);
	if (cpu->current)
		return owner_of_row(trace, &cpu->current->row, &cpu->current->owner);
	return cpu->current_known ? OWNER_IDLE : OWNER_UNKNOWN;
}

void trace_owner_changes(struct trace *trace, struct trace_cpu *cpu)
{
	if (cpu->timeline)
		timeline_end_slice(cpu->timeline, cpu->now, owner_now(trace, cpu), false,
				   KW_FOLD_MANY);
}

static void begin_segment(struct trace_task *task, struct trace_cpu *cpu, uint64_t now)
{
	if (task->segment_cpu)
		timeline_wait_ends(task->segment_cpu->timeline, task->segment_mark);
	task->segment_cpu = cpu;
	task->segment_start = now;
	if (cpu)
		task->segment_mark = timeline_wait_begins(cpu->timeline);
}

void trace_wait_begins(struct trace *trace, struct trace_task *task, struct trace_cpu *cpu,
		       uint64_t now, enum wait_cause cause)
{
	task->wait_start = now;
	task->wait_cause = cause;
	task->nr_shares = 0;
	if (trace->splits_waits)
		begin_segment(task, cpu, now);
}

DEFINE_ORDER(by_owner, struct share, owner)

static void coalesce_shares(struct trace_task *task)
{
	struct share *shares = task->shares;
	size_t kept = 0;

	mem_sort(shares, task->nr_shares, sizeof(*shares), by_owner);
	for (size_t i = 0; i < task->nr_shares; i++) {
		if (kept && shares[kept - 1].owner == shares[i].owner)
			shares[kept - 1].ns += shares[i].ns;
		else
			shares[kept++] = shares[i];
	}
	task->nr_shares = kept;
}

static void end_segment(struct trace *trace, struct trace_task *task, uint64_t now)
{
	struct kw_walk walk = { .segment = { .start = task->segment_start, .end = now } };
	const struct trace_cpu *cpu = task->segment_cpu;

	if (!cpu)
		return;
	walk_begin(&walk, cpu->timeline, owner_now(trace, cpu));
	do {
		if (walk.ns && walk.owner != OWNER_UNKNOWN)
			*array_push(task->shares, task->nr_shares) =
				(struct share){ walk.owner, walk.ns };
	} while (walk_step(&walk, cpu->timeline));
	coalesce_shares(task);
}

/* A migration right after sched_waking is the waker's choice of CPU, so the whole wait moves. */
void trace_migrate(struct trace *trace, const struct trace_record *event)
{
	struct trace_cpu *to = event->value < MAX_CPUS ? trace->cpus[event->value] : NULL;
	struct trace_task *task = trace_find_task(trace, (int)event->subject);

	if (!trace->splits_waits || !task || !task->wait_start)
		return;
	if (event->cpu->just_woke == task->tid && task->wait_cause != WAIT_PREEMPTED) {
		begin_segment(task, to, task->segment_start);
		return;
	}
	end_segment(trace, task, event->now.wall);
	begin_segment(task, to, MAX(event->now.wall, task->segment_start));
}

/* Returns the time whose owner is unknown. */
static uint64_t list_culprits(const struct trace *trace, const struct trace_task *task,
			      struct trace_event *wait)
{
	uint64_t left = wait->latency_ns;

	wait->culprits = mem_alloc(task->nr_shares + 1, sizeof(*wait->culprits));
	for (size_t i = 0; i < task->nr_shares && left; i++) {
		struct row *culprit = &wait->culprits[wait->nr_culprits++];

		*culprit = trace->owners[task->shares[i].owner];
		culprit->in_worst_ns = MIN(task->shares[i].ns, left);
		left -= culprit->in_worst_ns;
	}
	if (left) {
		wait->culprits[wait->nr_culprits] = trace->owners[OWNER_UNKNOWN];
		wait->culprits[wait->nr_culprits++].in_worst_ns = left;
	}
	event_sort_culprits(wait);
	return left;
}

static struct row with_delay(struct row row, const struct trace_event *wait, uint64_t ns)
{
	row.cpu = NO_ID;
	row.latency = mem_new(struct stats, .count = 1, .total_ns = ns, .max_ns = ns,
			      .max_start_ns = wait->start_ns);
	return row;
}

static void add_to_blame(struct trace *trace, const struct trace_event *wait)
{
	struct blame *blame = trace->window->blame;
	struct row row = with_delay(wait->row, wait, wait->latency_ns);

	blame_add_victim(blame, &row, wait->row.cpu);
	array_for_each(culprit, wait->culprits, wait->nr_culprits) {
		row = with_delay(*culprit, wait, culprit->in_worst_ns);
		blame_add_culprit(blame, &row);
	}
	if (blame->nr_rows < trace->blame_compact_at)
		return;
	blame_coalesce(blame);
	snapshot_compact(trace->window, trace->row_limit, trace->query->filter);
	trace->blame_compact_at = 2 * blame->nr_rows + MIN_ROWS_TO_SORT;
}

/* If the task arrives on another CPU with no migration event, the last segment has no owner. */
void trace_wait_ends(struct trace *trace, struct trace_task *task, struct trace_event *wait)
{
	const struct blame *blame = trace->window->blame;
	bool blamed = blame && wait->latency_ns >= blame->min_ns &&
		      filter_allows_keys(trace->query->filter, &wait->row);

	if (!trace->splits_waits)
		return;
	if (blamed || trace_wants_event(trace, wait)) {
		if (task->segment_cpu == task->cpu)
			end_segment(trace, task, wait->end_ns);
		trace->window->lost[LOSS_UNSPLIT] += list_culprits(trace, task, wait) != 0;
	}
	if (blamed)
		add_to_blame(trace, wait);
	begin_segment(task, NULL, 0);
}

/* Splits waits among those who held the CPU, with the timelines of timeline.h. */
#include "model/snapshot.h"
#include "perfdata/trace.h"

#define MIN_ROWS_TO_SORT 4096

/* A timeline outlives tasks, so it names holders by their place in a list that only grows. */
static uint32_t owner_of_row(struct trace *trace, const struct row *from, uint32_t *owner)
{
	struct row row;

	if (*owner)
		return *owner;
	row = *from;
	row.cpu = NO_ID;
	row.queue = NULL;
	row.runtime_ns = row.cpu_ns = row.slices = 0;
	*array_push(trace->owners, trace->nr_owners, trace->owners_capacity) = row;
	return *owner = trace->nr_owners - 1;
}

static struct trace_work *work_now(const struct trace *trace, const struct trace_cpu *cpu)
{
	const struct kw_ledger *ledger = &cpu->ledger;
	const struct item *item = cpu->current ? &cpu->current->item : NULL;

	if (ledger->irq_depth)
		return trace->works[ledger->irq_frames[ledger->irq_depth - 1].row];
	if (ledger->softirq < 0 && !cpu->bh_item.frame.start)
		return cpu->softirqs[ledger->softirq_frame.vec];
	item = ledger->softirq < 0 ? &cpu->bh_item : item;
	return item && item->frame.start ? trace->works[item->frame.row - 1] : NULL;
}

static uint32_t owner_now(struct trace *trace, const struct trace_cpu *cpu)
{
	struct trace_work *work = work_now(trace, cpu);

	if (work)
		return owner_of_row(trace, &work->row, &work->owner);
	if (cpu->current)
		return owner_of_row(trace, &cpu->current->row, &cpu->current->owner);
	return cpu->known ? OWNER_IDLE : OWNER_UNKNOWN;
}

void blame_owner_changes(struct trace *trace, struct trace_cpu *cpu)
{
	if (cpu->line)
		timeline_end_slice(cpu->line, cpu->now, owner_now(trace, cpu), false);
}

static void begin_segment(struct account *account, struct trace_cpu *cpu, uint64_t now)
{
	if (account->segment_cpu)
		timeline_wait_ends(account->segment_cpu->line, account->segment_mark);
	account->segment_cpu = cpu;
	account->segment_start = now;
	if (cpu)
		account->segment_mark = timeline_wait_begins(cpu->line);
}

void blame_wait_begins(struct trace *trace, struct account *account, struct trace_cpu *cpu,
		       uint64_t now)
{
	account->nr_shares = 0;
	if (trace->splits)
		begin_segment(account, cpu, now);
}

static int by_owner(const void *left, const void *right)
{
	return COMPARE(((const struct share *)left)->owner, ((const struct share *)right)->owner);
}

static void coalesce_shares(struct account *account)
{
	struct share *shares = account->shares;
	size_t kept = 0;

	mem_sort(shares, account->nr_shares, sizeof(*shares), by_owner);
	for (size_t i = 0; i < account->nr_shares; i++) {
		if (kept && shares[kept - 1].owner == shares[i].owner)
			shares[kept - 1].ns += shares[i].ns;
		else
			shares[kept++] = shares[i];
	}
	account->nr_shares = kept;
}

static void end_segment(struct trace *trace, struct account *account, uint64_t now)
{
	struct kw_walk walk = { .segment = { .start = account->segment_start, .end = now } };
	const struct trace_cpu *cpu = account->segment_cpu;

	if (!cpu)
		return;
	walk_begin(&walk, cpu->line, owner_now(trace, cpu));
	do {
		if (walk.ns && walk.owner != OWNER_UNKNOWN)
			*array_push(account->shares, account->nr_shares, account->shares_capacity) =
				(struct share){ walk.owner, walk.ns };
	} while (walk_step(&walk, cpu->line));
	coalesce_shares(account);
}

/* sched_waking comes before the task is given a CPU, and that is a move which follows at once. */
void blame_move(struct trace *trace, const struct trace_record *event)
{
	struct trace_cpu *to = event->value < MAX_CPUS ? trace->cpus[event->value] : NULL;
	struct account *account = trace_find_account(trace, (int)event->subject);

	if (!trace->splits || !account || !account->wait_start)
		return;
	if (event->cpu->just_woke == account->tid && account->wait_cause != WAIT_PREEMPTED) {
		begin_segment(account, to, account->segment_start);
		return;
	}
	end_segment(trace, account, event->now.wall);
	begin_segment(account, to, MAX(event->now.wall, account->segment_start));
}

/* Returns the time that nobody is known to have had. */
static uint64_t list_culprits(const struct trace *trace, const struct account *account,
			      struct trace_event *wait)
{
	uint64_t left = wait->latency_ns;

	wait->culprits = mem_alloc(account->nr_shares + 1, sizeof(*wait->culprits));
	for (size_t i = 0; i < account->nr_shares && left; i++) {
		struct row *culprit = &wait->culprits[wait->nr_culprits++];

		*culprit = trace->owners[account->shares[i].owner];
		culprit->in_worst_ns = MIN(account->shares[i].ns, left);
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
	row.latency = mem_alloc(1, sizeof(*row.latency));
	*row.latency = (struct stats){
		.count = 1, .total_ns = ns, .max_ns = ns, .max_start_ns = wait->start_ns
	};
	return row;
}

static void add_to_blame(struct trace *trace, const struct trace_event *wait)
{
	struct blame *blame = trace->window->blame;
	struct row row = with_delay(wait->row, wait, wait->latency_ns);

	blame_add_victim(blame, &row, wait->row.cpu);
	for (size_t i = 0; i < wait->nr_culprits; i++) {
		row = with_delay(wait->culprits[i], wait, wait->culprits[i].in_worst_ns);
		blame_add_culprit(blame, &row);
	}
	if (blame->nr_rows < trace->blame_compact_at)
		return;
	blame_coalesce(blame);
	snapshot_compact(trace->window, trace->row_limit, trace->query->filter);
	trace->blame_compact_at = 2 * blame->nr_rows + MIN_ROWS_TO_SORT;
}

/* If it arrives on another CPU with no event of a move, nothing says where it waited. */
void blame_wait_ends(struct trace *trace, struct account *account, struct trace_event *wait)
{
	const struct blame *blame = trace->window->blame;
	bool blamed = blame && wait->latency_ns >= blame->min_ns &&
		      filter_allows_keys(trace->query->filter, &wait->row);

	if (!trace->splits)
		return;
	if (blamed || trace_wants_event(trace, wait)) {
		if (account->segment_cpu == account->cpu)
			end_segment(trace, account, wait->end_ns);
		trace->window->lost[LOSS_UNSPLIT] += list_culprits(trace, account, wait) != 0;
	}
	if (blamed)
		add_to_blame(trace, wait);
	begin_segment(account, NULL, 0);
}

#include "live/tables/sleep_accounts.h"

#include "data/sleeps/sleeps.h"
#include "live/loader/plan.h"

#define load_acquire(x) __atomic_load_n(&(x), __ATOMIC_ACQUIRE)

struct totals {
	uint64_t waited_ns;
	uint64_t interrupted_ns;
	uint64_t unlisted; /* sleeps for which the table had no room */
	uint64_t unlisted_ns;
};

struct sleep_account {
	struct row *rows; /* with only the keys of sleeps */
	uint32_t count;
	uint32_t coalesce_at;
	uint64_t asleep_ns; /* of those rows */
	struct totals at_edge;
	struct totals taken;
	uint64_t first_edge_ns; /* at which the slot was scanned, or 0 */
	uint64_t open_since_ns; /* of a sleep whose first switch was lost */
	uint64_t next_open_since_ns;
};

void sleep_accounts_init(struct sleep_accounts *accounts, const struct probes *probes)
{
	accounts->probes = probes;
	accounts->by_slot = mem_alloc(plan_slots(&probes->config), sizeof(*accounts->by_slot));
}

void sleep_accounts_add(struct sleep_accounts *accounts, unsigned int slot, struct sleep sleep,
			struct stats *stats)
{
	struct sleep_account *account = &accounts->by_slot[slot];
	struct row row = row_blank(CLASS_TASK);

	row.sleep = sleep;
	row.latency = stats;
	/* Most threads have one open sleep and no other, and array_push() begins with room for
	 * more. */
	account->rows = account->rows ?: mem_alloc(1, sizeof(row));
	*array_push(account->rows, account->count) = row;
	account->asleep_ns += stats->total_ns;
	account->open_since_ns = sleep.continued ? 0 : account->open_since_ns;
	accounts->nr_rows++;
	if (account->count < account->coalesce_at)
		return;
	accounts->nr_rows -= account->count;
	account->count = rows_coalesce(account->rows, account->count);
	account->coalesce_at = 2 * account->count + 1;
	accounts->nr_rows += account->count;
}

void sleep_accounts_note_open(struct sleep_accounts *accounts, unsigned int slot, uint64_t since_ns)
{
	if (kw_once(accounts->probes->sleepers[slot].phase) == phase_of(STATE_RUNNING, since_ns))
		accounts->by_slot[slot].next_open_since_ns = since_ns;
}

/* The kernel changes the phase before it adds to `waited`, so this order counts no wait twice. */
static struct totals totals_at(const struct kw_sleeper *sleeper, uint64_t now,
			       bool counts_open_wait)
{
	struct totals totals = { load_acquire(sleeper->waited), load_acquire(sleeper->interrupted),
				 load_acquire(sleeper->unlisted),
				 load_acquire(sleeper->unlisted_ns) };
	__u64 phase = load_acquire(sleeper->phase);

	if (counts_open_wait && phase_state(phase) == STATE_WAITING)
		totals.waited_ns += now - MIN(phase_start(phase), now);
	return totals;
}

void sleep_accounts_scan(struct sleep_accounts *accounts, const struct ledger_copy *ledgers,
			 uint64_t edge_ns)
{
	const struct probes *probes = accounts->probes;
	unsigned int slots = plan_slots(&probes->config);

	for (unsigned int i = probes->config.fixed_slots; i < slots; i++) {
		struct sleep_account *account = &accounts->by_slot[i];

		if (kw_once(probes->tasks[i].tag) == KW_TAG_FREE)
			continue;
		account->at_edge =
			totals_at(&probes->sleepers[i], edge_ns, !probes->config.cpu_filter);
		account->first_edge_ns = account->first_edge_ns ?: edge_ns;
		/* A rename can make the task wanted in a later window. */
		if (!kw_once(probes->sleepers[i].wanted))
			account->taken = account->at_edge;
	}
	for (unsigned int cpu = 0; cpu < probes->config.cpus; cpu++) {
		uint64_t charged = load_acquire(probes->cpus[cpu].interrupted), parts[CPU_PARTS];

		ledger_totals(&ledgers[cpu], cpu, edge_ns, parts);
		if (!probes->cpus[cpu].unwatched && ledgers[cpu].slot >= probes->config.fixed_slots)
			accounts->by_slot[ledgers[cpu].slot].at_edge.interrupted_ns +=
				MAX(parts[PART_IRQ] + parts[PART_SOFTIRQ], charged) - charged;
	}
}

static uint64_t take_growth(uint64_t *taken, uint64_t total)
{
	uint64_t growth = MAX(total, *taken) - *taken;

	*taken += growth;
	return growth;
}

static void add_unlisted(struct sleep_accounts *accounts, unsigned int slot,
			 const struct totals *totals, struct snapshot *window)
{
	struct totals *taken = &accounts->by_slot[slot].taken;
	uint64_t count = take_growth(&taken->unlisted, totals->unlisted);
	struct sleep sleep = NO_SLEEP;

	if (!count)
		return;
	sleep.kind = SLEEP_OTHER;
	sleep.waker_class = CLASS_UNKNOWN;
	sleep.waker = ROW_OVERFLOW;
	sleep_accounts_add(
		accounts, slot, sleep,
		mem_new(struct stats, .count = count,
			.total_ns = take_growth(&taken->unlisted_ns, totals->unlisted_ns)));
	window->lost[LOSS_SLEEP_TABLE] += count;
}

/*
 * If both the switch that began a sleep and its wakeup were lost, the kernel side takes all of it
 * for a wait. Earlier windows already have its beginning. Returns what is left of the waits.
 */
static uint64_t close_lost_sleep(struct sleep_accounts *accounts, unsigned int slot,
				 struct snapshot *window, uint64_t wait_ns)
{
	struct sleep_account *account = &accounts->by_slot[slot];
	uint64_t since_ns = account->open_since_ns;
	struct sleep sleep = NO_SLEEP;

	account->open_since_ns = 0;
	if (!since_ns || since_ns + wait_ns < window->start_ns)
		return wait_ns;
	sleep.kind = SLEEP_OTHER;
	sleep.waker_class = CLASS_UNKNOWN;
	sleep.waker = ROW_UNKNOWN;
	sleep.continued = true;
	sleep_accounts_add(accounts, slot, sleep,
			   sleep_stats(window->start_ns, since_ns + wait_ns - window->start_ns));
	window->lost[LOSS_WAKEUPS]++;
	return 0;
}

/*
 * A task that changes its cgroup takes its wait along to a new slot, which dates from the start of
 * that wait. What lies before the window has been counted in the old slot.
 */
static void skip_inherited_wait(struct sleep_accounts *accounts, unsigned int slot,
				uint64_t start_ns, uint64_t waited_ns)
{
	struct sleep_account *account = &accounts->by_slot[slot];
	uint64_t born_ns = accounts->probes->sleepers[slot].born;
	bool is_new = !account->first_edge_ns || account->first_edge_ns > start_ns;

	if (is_new && born_ns < start_ns && !accounts->probes->config.cpu_filter)
		account->taken.waited_ns = MIN(start_ns - born_ns, waited_ns);
}

struct wall_split sleep_accounts_take_split(struct sleep_accounts *accounts, unsigned int slot,
					    bool dead, struct snapshot *window, uint64_t until_ns)
{
	const struct kw_sleeper *sleeper = &accounts->probes->sleepers[slot];
	struct sleep_account *account = &accounts->by_slot[slot];
	struct totals totals = dead ? totals_at(sleeper, 0, false) : account->at_edge;
	uint64_t from_ns = MAX(sleeper->born, window->start_ns);
	struct wall_split split = { 0 };

	add_unlisted(accounts, slot, &totals, window);
	if (dead || until_ns) {
		skip_inherited_wait(accounts, slot, window->start_ns, totals.waited_ns);
		split.wait_ns =
			close_lost_sleep(accounts, slot, window,
					 take_growth(&account->taken.waited_ns, totals.waited_ns));
		account->open_since_ns = account->next_open_since_ns;
		account->next_open_since_ns = 0;
	}
	split.asleep_ns = account->asleep_ns;
	account->asleep_ns = 0;
	if (!dead && !until_ns)
		return split;
	if (dead)
		until_ns = sleeper->died ?: clock_ns(CLOCK_MONOTONIC);
	split.lifetime_ns = MAX(until_ns, from_ns) - from_ns;
	split.interrupted_ns = take_growth(&account->taken.interrupted_ns, totals.interrupted_ns);
	return split;
}

static void drop_rows(struct sleep_accounts *accounts, struct sleep_account *account)
{
	array_for_each(row, account->rows, account->count)
		row_release(row);
	free(account->rows);
	accounts->nr_rows -= account->count;
	account->rows = NULL;
	account->count = account->coalesce_at = 0;
	if (!accounts->nr_rows)
		names_free(&accounts->names);
}

void sleep_accounts_move_rows(struct sleep_accounts *accounts, unsigned int slot,
			      const struct row *task, struct snapshot *window)
{
	struct sleep_account *account = &accounts->by_slot[slot];

	array_for_each(row, account->rows, account->count) {
		row->name = task->name;
		row->task = task->task;
		row->exited = task->exited;
		rows_add(sleep_rows(window), row);
		row->latency = NULL;
	}
	drop_rows(accounts, account);
}

void sleep_accounts_forget(struct sleep_accounts *accounts, unsigned int slot)
{
	drop_rows(accounts, &accounts->by_slot[slot]);
	accounts->by_slot[slot] = (struct sleep_account){ 0 };
}

void sleep_accounts_release(struct sleep_accounts *accounts)
{
	for (unsigned int i = 0; accounts->by_slot && i < plan_slots(&accounts->probes->config);
	     i++)
		drop_rows(accounts, &accounts->by_slot[i]);
	free(accounts->by_slot);
}

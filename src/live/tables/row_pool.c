#include "live/tables/row_pool.h"

#include "live/loader/plan.h"
#include "live/tables/open_waits.h"
#include "util/mem.h"

#define MIN_PAUSE_NS (500 * NS_PER_MS)
#define SWEEPS_TO_FREE 3

/* Rows expire even in a roomy pool, since the probes for a key end at the first empty entry. */
#define IDLE_NS (60 * NS_PER_S)
#define IDLE_WHEN_SCARCE_NS NS_PER_S

struct row_use {
	uint64_t events;
	uint64_t active_ns; /* when `events` last grew; 0 while the row is free */
	uint8_t quiet_sweeps;
	bool is_unlinked;
};

static unsigned int first_row(const struct probes *probes)
{
	return probes->config.cpus * KW_FIXED_ROWS;
}

void row_pool_init(struct row_pool *pool, const struct probes *probes)
{
	*pool = (struct row_pool){ .probes = probes,
				   .uses = mem_alloc(probes->config.rows, sizeof(*pool->uses)) };
}

static bool rows_are_scarce(const struct probes *probes)
{
	return probes_free_rows(probes) < (probes->config.rows - first_row(probes)) / 2;
}

bool row_pool_is_due(const struct row_pool *pool, uint64_t now)
{
	return now - pool->swept_ns >= MIN_PAUSE_NS &&
	       (pool->sweeps_due || rows_are_scarce(pool->probes));
}

static uint64_t events_of(const struct probes *probes, unsigned int row)
{
	return (probes->config.runtime ? kw_once(probes->runtimes[row].tally.count) : 0) +
	       (plan_has_latencies(&probes->config) ? kw_once(probes->latencies[row].tally.count)
						    : 0);
}

/* An IRQ's row keeps the handler's twin number, so it is unlinked only if rows are scarce. */
static bool find_idle_rows(struct row_pool *pool, uint64_t now)
{
	const struct probes *probes = pool->probes;
	bool scarce = rows_are_scarce(probes), any = false;

	for (unsigned int row = first_row(probes); row < probes_rows_in_use(probes); row++) {
		struct row_use *use = &pool->uses[row];
		uint64_t events = events_of(probes, row);

		if (!__atomic_load_n(&probes->labels[row].ready, __ATOMIC_ACQUIRE))
			continue;
		if (!use->active_ns || events != use->events)
			*use = (struct row_use){ events, now, 0, use->is_unlinked };
		use->is_unlinked |= kw_once(probes->labels[row].key.text) == KW_STALE_TEXT;
		if (scarce)
			use->is_unlinked |= now - use->active_ns >= IDLE_WHEN_SCARCE_NS;
		else if (probes->labels[row].key.kind != KW_KIND_IRQ)
			use->is_unlinked |= now - use->active_ns >= IDLE_NS;
		any |= use->is_unlinked;
	}
	return any;
}

static void unlink_rows(const struct row_pool *pool)
{
	const struct probes *probes = pool->probes;

	for (unsigned int i = 0; i <= probes->config.row_index_mask; i++) {
		if (pool->uses[kw_once(probes->row_index[i])].is_unlinked)
			__atomic_store_n(&probes->row_index[i], 0, __ATOMIC_SEQ_CST);
	}
}

static void mark_referenced(struct row_pool *pool, uint64_t row)
{
	if (row < pool->probes->config.rows)
		pool->uses[row].quiet_sweeps = 0;
}

static void mark_running(struct row_pool *pool)
{
	const struct probes *probes = pool->probes;

	for (unsigned int i = 0; i < plan_slots(&probes->config); i++) {
		if (kw_once(probes->tasks[i].work.start))
			mark_referenced(pool, kw_once(probes->tasks[i].work.row));
	}
	array_for_each(cpu, probes->cpus, probes->config.cpus) {
		if (kw_once(cpu->bh_work.start))
			mark_referenced(pool, kw_once(cpu->bh_work.row));
		for (uint64_t i = 0; i < MIN(kw_once(cpu->ledger.irq_depth), KW_IRQ_DEPTH); i++)
			mark_referenced(pool, kw_once(cpu->ledger.irq_frames[i].row));
	}
}

/* A queuer that is an IRQ is stored as its row's number. */
static void mark_queuers(struct row_pool *pool)
{
	const struct probes *probes = pool->probes;

	for (unsigned int i = 0; i <= probes->config.enqueue_mask; i++) {
		const struct kw_enqueue_set *set = &probes->enqueue_sets[i];

		for (unsigned int way = 0; way < KW_ENQUEUE_WAYS; way++) {
			if (kw_once(set->time[way]) &&
			    kw_once(set->ways[way].record.kind) == KW_KIND_WORK_FROM_ROW)
				mark_referenced(pool, kw_once(set->ways[way].record.queuer[0]));
		}
	}
	for (unsigned int row = first_row(probes); row < probes_rows_in_use(probes); row++) {
		if (kw_once(probes->labels[row].key.kind) == KW_KIND_WORK_FROM_ROW)
			mark_referenced(pool, kw_once(probes->labels[row].key.queuer[0]));
	}
}

static void mark_culprit(struct row_pool *pool, uint64_t owner, uint64_t waiting_since)
{
	uint64_t row = owner & KW_OWNER_ID_MASK;

	if (owner >> KW_OWNER_KIND_SHIFT == KW_OWNER_ROW && row < pool->probes->config.rows &&
	    pool->uses[row].active_ns >= waiting_since)
		mark_referenced(pool, row);
}

/*
 * An open wait will be split among the rows that have run since it began. A slot's `wait_start`
 * does not prove a wait: a sleeping task may keep a stale one for good.
 */
static void mark_culprits(struct row_pool *pool, uint64_t now)
{
	const struct probes *probes = pool->probes;
	struct open_waits waits = { 0 };
	uint64_t since = UINT64_MAX;

	open_waits_list(&waits, probes, now);
	for (size_t i = 0; i < waits.count; i++)
		since = MIN(since, waits.at[i].since);
	open_waits_release(&waits);
	for (unsigned int cpu = 0; cpu < probes->config.cpus; cpu++) {
		const struct kw_timeline *line = &probes->blamers[cpu].line;

		for (size_t i = 0; i < KW_SLICES; i++)
			mark_culprit(pool, kw_once(line->slices[i].owner), since);
		for (size_t i = 0; i < KW_SUMS; i++)
			mark_culprit(pool, kw_once(line->sums[i].owner), since);
	}
}

void row_pool_sweep(struct row_pool *pool, uint64_t now, void (*forget)(void *, unsigned int row),
		    void *context)
{
	const struct probes *probes = pool->probes;

	if (now - pool->swept_ns < MIN_PAUSE_NS)
		return;
	pool->swept_ns = now;
	if (rows_are_scarce(probes))
		pool->sweeps_due = SWEEPS_TO_FREE;
	else if (pool->sweeps_due)
		pool->sweeps_due--;
	if (!find_idle_rows(pool, now))
		return;
	unlink_rows(pool);
	mark_running(pool);
	if (probes->config.queuers)
		mark_queuers(pool);
	if (probes->config.blame.pairs)
		mark_culprits(pool, now);
	for (unsigned int row = first_row(probes); row < probes->config.rows; row++) {
		struct row_use *use = &pool->uses[row];

		if (use->is_unlinked && use->quiet_sweeps++ == SWEEPS_TO_FREE) {
			*use = (struct row_use){ 0 };
			forget(context, row);
			probes_give_row(probes, row);
		}
	}
}

void row_pool_release(struct row_pool *pool)
{
	free(pool->uses);
}

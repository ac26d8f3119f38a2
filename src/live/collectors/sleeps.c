/*
 * Cuts the kernel's sleeps at the edges of windows, and gives them to the accounts of their tasks.
 *
 * At an edge, the kernel is told its time, then the open sleeps are listed, and then the table of
 * sums is drained. A sleep that spans the edge is therefore in the list, in the table or in both.
 */
#include "data/sleeps/sleeps.h"

#include "live/collector.h"
#include "live/loader/plan.h"
#include "live/tables/sleep_causes.h"
#include "live/tables/used_entries.h"
#include "util/log.h"

/* The skeleton needs the shared layouts. */
#include "kwork.skel.h"

#define BUSY_DIVISOR 8

/* A task that arrived on a CPU this close to an edge may be missing from the copy of its ledger. */
#define LEDGER_LAG_NS (10 * NS_PER_MS)

/* With so many rows in the accounts, they are moved to the window, which can be compacted. */
#define MAX_HELD_ROWS 16384

#define NO_CAUSE ((struct kw_sleep_cause){ KW_WAKER_NONE, KW_CALL_NONE, 0 })

struct sleeps_state {
	struct collect_context *context;
	struct kw_sleep_sum
		*sums; /* drained; between passes, those that belong to the next window */
	size_t nr_sums;
	uint64_t *listed_at; /* by slot: the last edge at which its sleep was in the list */
};

static int collector_open(struct collect_context *context, void **state)
{
	const struct probes *probes = &context->probes;
	struct sleeps_state *sleeps;
	FILE *none;

	if (!probes->config.sleeps.timed)
		return 0;
	*state = sleeps = mem_new(struct sleeps_state, .context = context);
	sleeps->listed_at = mem_alloc(plan_slots(&probes->config), sizeof(*sleeps->listed_at));
	if (probes->config.sleeps.sums)
		sleep_accounts_init(&context->sleep_accounts, probes);
	none = probes_iterate(probes->skel->progs.begin_phases);
	log_require(none, "go through the kernel's tasks");
	fgetc(none);
	fclose(none);
	return 0;
}

static void collector_poll(void *state)
{
	struct collect_context *context = ((struct sleeps_state *)state)->context;

	if (context->sleep_accounts.nr_rows > MAX_HELD_ROWS)
		context->pass = MAX(context->pass, PASS_FULL);
}

static void collector_scan(void *state)
{
	struct collect_context *context = ((struct sleeps_state *)state)->context;

	if (context->pass != PASS_EDGE)
		return;
	kw_once(context->probes.skel->bss->sleeps_window_start) = context->window->start_ns;
	__atomic_store_n(&context->probes.skel->bss->sleeps_edge, context->now_ns,
			 __ATOMIC_SEQ_CST);
	__atomic_store_n(&context->probes.skel->bss->sleeps_edge_is_last, context->is_last,
			 __ATOMIC_SEQ_CST);
	if (context->sleep_accounts.by_slot)
		sleep_accounts_scan(&context->sleep_accounts, context->ledgers, context->now_ns);
}

static void list_open_sleep(struct sleeps_state *sleeps, struct kw_open_sleep open)
{
	struct collect_context *context = sleeps->context;

	*array_push(context->open_sleeps, context->nr_open_sleeps) = open;
	sleeps->listed_at[open.slot] = context->now_ns;
}

/* If the switch away from a task was lost, it is in the phase of running, but on no CPU. */
static bool was_asleep_at_edge(const struct collect_context *context, unsigned int slot,
			       __u64 phase)
{
	if (phase_state(phase) != STATE_RUNNING)
		return phase_state(phase) == STATE_ASLEEP && phase_start(phase) < context->now_ns;
	if (!phase || phase_start(phase) + LEDGER_LAG_NS > context->now_ns)
		return false;
	array_for_each(ledger, context->ledgers, context->probes.config.cpus) {
		if (ledger->slot == slot)
			return false;
	}
	return true;
}

/* Of a task that the iterator misses, as one outside our PID namespace, only the phase is known. */
static void list_open_sleeps(struct sleeps_state *sleeps)
{
	struct collect_context *context = sleeps->context;
	const struct probes *probes = &context->probes;
	FILE *records = probes_iterate(probes->skel->progs.list_open_sleeps);
	unsigned int slots = plan_slots(&probes->config);
	struct kw_open_sleep open;

	context->nr_open_sleeps = 0;
	while (records && fread(&open, sizeof(open), 1, records))
		list_open_sleep(sleeps, open);
	for (unsigned int i = probes->config.fixed_slots; i < slots; i++) {
		const struct kw_sleeper *sleeper = &probes->sleepers[i];
		__u64 phase =
			kw_once(probes->tasks[i].tag) == KW_TAG_FREE ? 0 : kw_once(sleeper->phase);

		if (was_asleep_at_edge(context, i, phase) && sleeper->wanted &&
		    !sleeper->unwatched && sleeps->listed_at[i] != context->now_ns)
			list_open_sleep(sleeps,
					(struct kw_open_sleep){ phase_start(phase), NO_CAUSE, i });
	}
	if (records)
		fclose(records);
}

static struct sleep keys_of(struct collect_context *context, unsigned int slot,
			    struct kw_sleep_cause cause)
{
	return sleep_from_cause(&context->probes, cause, context->probes.tasks[slot].comm, NULL,
				&context->sleep_accounts.names);
}

/* Adds the part of one sleep that lies in the window. */
static void add_part(struct collect_context *context, unsigned int slot,
		     struct kw_sleep_cause cause, uint64_t start_ns, uint64_t end_ns)
{
	uint64_t from_ns = MAX(start_ns, context->window->start_ns);
	struct sleep sleep = keys_of(context, slot, cause);

	sleep.continued = start_ns < from_ns;
	sleep_accounts_add(&context->sleep_accounts, slot, sleep,
			   sleep_stats(from_ns, MAX(end_ns, from_ns) - from_ns));
}

static void drain(struct sleeps_state *sleeps)
{
	const struct probes *probes = &sleeps->context->probes;
	struct used_entries used = { probes->sleep_sums, probes->used_sums,
				     sizeof(*probes->sleep_sums), probes->config.sleeps.sums };

	sleeps->sums = used_entries_take(&used, probes_flip(probes, KW_TABLE_SLEEPS), sleeps->sums,
					 &sleeps->nr_sums);
}

/* Entries that are equal by this differ only in their buckets. */
static int compare_causes(const void *left, const void *right)
{
	const struct kw_sleep_sum *a = left, *b = right;

	return COMPARE(a->slot, b->slot) ?: memcmp(&a->cause, &b->cause, sizeof(a->cause)) ?: COMPARE(a->edge, b->edge) ?: COMPARE(a->spans_edge, b->spans_edge);
}

/* Adds the entries that have the cause of the first, and returns how many those are. */
static size_t add_sums(struct collect_context *context, const struct kw_sleep_sum *sums,
		       size_t count)
{
	struct stats *stats = NULL;
	size_t used = 0;

	for (; used < count && !compare_causes(sums, &sums[used]); used++) {
		const struct kw_tally *tally = &sums[used].tally;

		stats_merge(&stats, &(struct stats){ .count = tally->count,
						     .total_ns = tally->total,
						     .max_ns = tally->max,
						     .max_start_ns = tally->max_start,
						     .bins = &(struct bin){ sums[used].bucket,
									    tally->count },
						     .nr_bins = 1 });
	}
	sleep_accounts_add(&context->sleep_accounts, sums->slot,
			   keys_of(context, sums->slot, sums->cause), stats);
	return used;
}

/* For a sleep that ended after the edge, and perhaps before the open ones were listed. */
static void add_part_before_edge(struct sleeps_state *sleeps, const struct kw_sleep_sum *sum)
{
	struct kw_sleep_cause cause = sum->cause;

	cause.waker = KW_WAKER_NONE;
	cause.facts &= ~FACTS_OF_WAKER;
	if (sum->spans_edge && sleeps->listed_at[sum->slot] != sum->edge)
		add_part(sleeps->context, sum->slot, cause, sum->tally.max_start, sum->edge);
}

static void add_drained(struct sleeps_state *sleeps)
{
	struct collect_context *context = sleeps->context;
	size_t kept = 0;

	mem_sort(sleeps->sums, sleeps->nr_sums, sizeof(*sleeps->sums), compare_causes);
	for (size_t i = 0, used; i < sleeps->nr_sums; i += used) {
		struct kw_sleep_sum sum = sleeps->sums[i];

		used = 1;
		if (context->pass == PASS_EDGE && sum.edge == context->now_ns) {
			add_part_before_edge(sleeps, &sum);
			sleeps->sums[kept++] = sum;
		} else if (sum.spans_edge) {
			add_part(context, sum.slot, sum.cause, sum.tally.max_start,
				 sum.tally.max_start + sum.tally.total);
		} else {
			used = add_sums(context, &sleeps->sums[i], sleeps->nr_sums - i);
		}
	}
	sleeps->nr_sums = kept;
}

/* Does what add_part_before_edge() does, for the sleeps that found the table full. */
static void add_unlisted_before_edge(struct sleeps_state *sleeps, unsigned int slot)
{
	struct collect_context *context = sleeps->context;
	const struct kw_sleeper *sleeper = &context->probes.sleepers[slot];
	uint64_t edge_ns = __atomic_load_n(&sleeper->before_edge.edge, __ATOMIC_ACQUIRE), ns;

	if (edge_ns <= context->window->start_ns)
		return;
	ns = kw_once(sleeper->before_edge.earlier_ns);
	if (sleeps->listed_at[slot] != edge_ns)
		ns += kw_once(sleeper->before_edge.ns);
	if (ns)
		add_part(context, slot, NO_CAUSE, edge_ns - ns, edge_ns);
}

static void collector_collect(void *state)
{
	struct sleeps_state *sleeps = state;
	struct collect_context *context = sleeps->context;
	const struct kw_sleeps *config = &context->probes.config.sleeps;
	bool lists = context->pass == PASS_EDGE && context->start_ns && config->has_causes &&
		     (config->sums || context->is_last);

	if (lists)
		list_open_sleeps(sleeps);
	if (!config->sums)
		return;
	drain(sleeps);
	context->is_busy |= sleeps->nr_sums > config->sums / BUSY_DIVISOR;
	add_drained(sleeps);
	if (!lists)
		return;
	for (unsigned int i = 0; i < plan_slots(&context->probes.config); i++) {
		if (kw_once(context->probes.tasks[i].tag) != KW_TAG_FREE)
			add_unlisted_before_edge(sleeps, i);
	}
	array_for_each(open, context->open_sleeps, context->nr_open_sleeps) {
		add_part(context, open->slot, open->cause, open->since, context->now_ns);
		sleep_accounts_note_open(&context->sleep_accounts, open->slot, open->since);
	}
}

static void collector_close(void *state)
{
	struct sleeps_state *sleeps = state;

	sleep_accounts_release(&sleeps->context->sleep_accounts);
	free(sleeps->context->open_sleeps);
	free(sleeps->listed_at);
	free(sleeps->sums);
}

const struct collector_ops sleeps_collector = {
	.open = collector_open,
	.poll = collector_poll,
	.scan = collector_scan,
	.collect = collector_collect,
	.close = collector_close,
};

/* Turns the kernel's pairs of victim and culprit, and the open waits, into a window's blame. */
#include "data/blame/blame.h"
#include "live/collector.h"
#include "live/tables/labels.h"
#include "live/tables/tallies.h"
#include "live/tables/used_entries.h"
#include "system/machine.h"

#define BUSY_DIVISOR 8
#define AFFINITY_MIN_NS NS_PER_MS

struct blame_state {
	struct collect_context *context;
	struct kw_unpaired unpaired; /* as last read */
};

static int collector_open(struct collect_context *context, void **state)
{
	if (context->query->sections & SECTION(BLAME))
		*state = mem_new(struct blame_state, .context = context);
	return 0;
}

static int by_victim_total_first(const void *left, const void *right)
{
	const struct kw_pair *a = left, *b = right;

	return COMPARE(a->victim, b->victim)
		       ?: COMPARE(a->owner != KW_OWNER_ALL, b->owner != KW_OWNER_ALL);
}

/* Empties the generation that was in use. The caller frees the pairs, sorted by victim. */
static struct kw_pair *take_pairs(const struct probes *probes, size_t *count)
{
	struct used_entries used = { probes->pairs, probes->used_pairs, sizeof(*probes->pairs),
				     probes->config.blame.pairs };
	struct kw_pair *taken =
		used_entries_take(&used, probes_flip(probes, KW_TABLE_PAIRS), NULL, count);

	mem_sort(taken, *count, sizeof(*taken), by_victim_total_first);
	return taken;
}

static struct stats *stats_of(const struct kw_pair *pair)
{
	return mem_new(struct stats, .count = pair->waits, .total_ns = pair->delay,
		       .max_ns = pair->max, .max_start_ns = pair->worst_start);
}

static void add_culprit(struct collect_context *context, const struct kw_pair *pair,
			uint64_t in_worst_ns)
{
	struct blame *blame = context->window->blame;
	struct row row = task_names_culprit(&context->task_names, pair->owner, &blame->names);

	row.latency = stats_of(pair);
	row.in_worst_ns = in_worst_ns;
	blame_add_culprit(blame, &row);
}

/* `rest` is the part of a victim's delay for which the table had no pair. */
static void add_overflow(struct snapshot *window, const struct kw_pair *rest)
{
	struct row row = label_special_row(CLASS_UNKNOWN, ROW_OVERFLOW);

	row.latency = stats_of(rest);
	row.latency->max_ns = MIN(rest->max, rest->delay);
	row.in_worst_ns = rest->worst_part;
	blame_add_culprit(window->blame, &row);
	window->lost[LOSS_PAIR_TABLE] += rest->waits;
}

/* For a victim of long waits. Returns NULL if the task has exited, or has no id here. */
static const char *affinity_of(const struct row *task, uint64_t delay_ns, struct names *names)
{
	autofree char *list = delay_ns >= AFFINITY_MIN_NS && task->task.id.tid > 0
				      ? machine_affinity(task->task.id.tid)
				      : NULL;

	return names_add(names, list);
}

/* The first pair is the victim's total. */
static void add_victim(struct collect_context *context, const struct kw_pair *pairs, size_t count)
{
	struct row task = task_names_row(&context->task_names, pairs->victim);
	struct kw_pair rest = *pairs;

	task.latency = stats_of(pairs);
	task.affinity = affinity_of(&task, pairs->delay, &context->window->blame->names);
	blame_add_victim(context->window->blame, &task, (int)pairs->cpu);
	for (const struct kw_pair *pair = pairs + 1; pair < pairs + count; pair++) {
		uint64_t in_worst_ns =
			pair->worst_start == pairs->worst_start ? pair->worst_part : 0;

		add_culprit(context, pair, in_worst_ns);
		rest.delay -= pair->delay;
		rest.worst_part -= in_worst_ns;
	}
	if (rest.delay)
		add_overflow(context->window, &rest);
}

/* Adds the waits for which the table had no room even for the victim's total. */
static void add_unpaired(struct blame_state *blame, struct snapshot *window)
{
	const struct probes *probes = &blame->context->probes;
	struct kw_pair total = {
		.waits = SUM_OVER_CPUS(probes, blamers, unpaired.waits) - blame->unpaired.waits,
		.delay = SUM_OVER_CPUS(probes, blamers, unpaired.delay) - blame->unpaired.delay,
	};
	struct row task = label_special_row(CLASS_TASK, ROW_OVERFLOW);

	if (!total.waits)
		return;
	blame->unpaired.waits += total.waits;
	blame->unpaired.delay += total.delay;
	task.latency = stats_of(&total);
	blame_add_victim(window->blame, &task, NO_ID);
	add_overflow(window, &total);
}

static void collector_collect(void *state)
{
	struct collect_context *context = ((struct blame_state *)state)->context;
	const struct kw_blame *config = &context->probes.config.blame;
	size_t count = 0;
	autofree struct kw_pair *pairs = take_pairs(&context->probes, &count);

	task_names_scan(&context->task_names, context->pass >= PASS_REAP);
	if (!context->window->blame)
		context->window->blame = blame_like(&(struct blame){
			.min_ns = config->min_ns, .throttling_measured = config->quotas });
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && pairs[end].victim == pairs[first].victim)
			end++;
		add_victim(context, pairs + first, end - first);
	}
	add_unpaired(state, context->window);
	context->is_busy |= count > config->pairs / BUSY_DIVISOR;
}

static struct row still_waiting(struct row row, uint64_t ns)
{
	row.latency = mem_alloc(1, sizeof(*row.latency));
	row.waiting_ns = ns;
	return row;
}

/* Splits a wait that outlasts the window, as far as it has gone. */
static void add_open_wait(struct collect_context *context, const struct kw_open_wait *wait)
{
	struct task_names *names = &context->task_names;
	struct blame *blame = context->window->blame;
	uint64_t length = context->now_ns - wait->since;
	autofree struct kw_share *shares = NULL;
	size_t count = 0;
	struct row row;

	if (length < blame->min_ns)
		return;
	row = still_waiting(task_names_row(names, context->probes.victims[wait->slot].thread),
			    length);
	row.affinity = affinity_of(&row, length, &blame->names);
	blame_add_victim(blame, &row, NO_ID)->waiting_cpu = (int)wait->cpu;
	shares = open_wait_split(&context->probes, wait, length, &count);
	array_for_each(share, shares, count) {
		row = still_waiting(task_names_culprit(names, share->owner, &blame->names),
				    share->ns);
		blame_add_culprit(blame, &row);
		context->window->lost[LOSS_UNSPLIT] += share->owner == KW_OWNER_UNKNOWN;
	}
}

static void collector_end_window(void *state)
{
	struct collect_context *context = ((struct blame_state *)state)->context;
	const struct open_waits *waits =
		open_waits_at(&context->waits, &context->probes, context->window);

	for (size_t i = 0; i < waits->count; i++)
		add_open_wait(context, &waits->at[i]);
}

const struct collector_ops blame_collector = {
	.open = collector_open,
	.collect = collector_collect,
	.end_window = collector_end_window,
};

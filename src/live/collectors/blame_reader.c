#include "live/collectors/blame_reader.h"

#include "live/tables/cgroup_reader.h"
#include "live/tables/labels.h"
#include "live/tables/open_waits.h"
#include "util/mem.h"

#include <string.h>

#define BUSY_SHARE 8

void blame_reader_init(struct blame_reader *reader, const struct probes *probes)
{
	*reader = (struct blame_reader){ .probes = probes, .task_names.probes = probes };
}

static int by_victim_whole_first(const void *left, const void *right)
{
	const struct kw_pair *a = left, *b = right;

	return COMPARE(a->victim, b->victim)
		       ?: COMPARE(a->owner != KW_OWNER_ALL, b->owner != KW_OWNER_ALL);
}

/* Empties the generation that was in use. The pairs are in order of victim, and to be freed. */
static struct kw_pair *take_pairs(const struct probes *probes, size_t *count)
{
	size_t size = probes->config.blame.pairs, capacity = 0;
	struct kw_pair *table = probes->pairs + size * probes_flip(probes, KW_TABLE_PAIRS);
	struct kw_pair *taken = NULL;

	for (size_t i = 0; i < size; i++) {
		if (table[i].key) {
			*array_push(taken, *count, capacity) = table[i];
			memset(&table[i], 0, sizeof(*table));
		}
	}
	mem_sort(taken, *count, sizeof(*taken), by_victim_whole_first);
	return taken;
}

static struct stats *stats_of(const struct kw_pair *pair)
{
	struct stats *stats = mem_alloc(1, sizeof(*stats));

	*stats = (struct stats){ .count = pair->waits,
				 .total_ns = pair->delay,
				 .max_ns = pair->max,
				 .max_start_ns = pair->worst_start };
	return stats;
}

static struct row special_row(enum row_class class, const char *name)
{
	struct row row = row_blank(class);

	row.name = name;
	row.overflow = strcmp(name, ROW_OVERFLOW) == 0;
	return row;
}

struct row blame_reader_culprit(struct blame_reader *reader, uint64_t owner, struct names *pool)
{
	enum kw_owner_kind kind = owner >> KW_OWNER_KIND_SHIFT;
	uint64_t rest = owner & KW_OWNER_REST;
	autofree char *cgroup =
		kind == KW_OWNER_QUOTA ? cgroup_reader_path(reader->probes, rest) : NULL;
	struct row row = special_row(CLASS_UNKNOWN, ROW_UNKNOWN);
	struct label_text text;

	if (kind == KW_OWNER_TASK)
		row = task_names_row(&reader->task_names, owner);
	else if (kind == KW_OWNER_ROW)
		row = label_row(reader->probes, rest, &text);
	else if (kind == KW_OWNER_QUOTA)
		row = special_row(CLASS_THROTTLED, cgroup ?: ROW_UNKNOWN);
	else if (rest == KW_OWNER_IDLE)
		row = special_row(CLASS_IDLE, class_name(CLASS_IDLE));
	else if (rest == KW_OWNER_NO_SLOT)
		row = special_row(CLASS_TASK, ROW_OVERFLOW);
	row.task.cgroup.path = cgroup ?: row.task.cgroup.path;
	row.cpu = NO_ID;
	row.queue = row.queuer = NULL;
	row.queuer_class = CLASS_NONE;
	row_pool_strings(&row, pool);
	return row;
}

static void add_culprit(struct blame_reader *reader, struct blame *blame,
			const struct kw_pair *pair, const struct kw_pair *whole)
{
	struct row row = blame_reader_culprit(reader, pair->owner, &blame->names);

	row.latency = stats_of(pair);
	row.in_worst_ns = pair->worst_start == whole->worst_start ? pair->worst_part : 0;
	blame_add_culprit(blame, &row);
}

/* `rest` is what the victim's pairs leave of its whole. */
static void add_overflow(struct snapshot *window, const struct kw_pair *rest)
{
	struct row row = special_row(CLASS_UNKNOWN, ROW_OVERFLOW);

	row.latency = stats_of(rest);
	row.latency->max_ns = MIN(rest->max, rest->delay);
	row.in_worst_ns = rest->worst_part;
	blame_add_culprit(window->blame, &row);
	window->lost[LOSS_PAIR_TABLE] += rest->waits;
}

/* The first pair is the victim's whole. */
static void add_victim(struct blame_reader *reader, struct snapshot *window,
		       const struct kw_pair *pairs, size_t count)
{
	struct row task = task_names_row(&reader->task_names, pairs->victim);
	struct kw_pair rest = *pairs;

	task.latency = stats_of(pairs);
	blame_add_victim(window->blame, &task, (int)pairs->cpu);
	for (const struct kw_pair *pair = pairs + 1; pair < pairs + count; pair++) {
		add_culprit(reader, window->blame, pair, pairs);
		rest.delay -= pair->delay;
		rest.worst_part -= pair->worst_start == pairs->worst_start ? pair->worst_part : 0;
	}
	if (rest.delay)
		add_overflow(window, &rest);
}

static void add_unpaired(struct blame_reader *reader, struct snapshot *window)
{
	struct kw_unpaired now = { 0 }, before = reader->unpaired;
	struct row task = special_row(CLASS_TASK, ROW_OVERFLOW);
	struct kw_pair whole;

	for (unsigned int cpu = 0; cpu < reader->probes->config.cpus; cpu++) {
		now.waits += kw_once(reader->probes->blamers[cpu].unpaired.waits);
		now.delay += kw_once(reader->probes->blamers[cpu].unpaired.delay);
	}
	if (now.waits == before.waits)
		return;
	reader->unpaired = now;
	whole = (struct kw_pair){ .waits = now.waits - before.waits,
				  .delay = now.delay - before.delay };
	task.latency = stats_of(&whole);
	blame_add_victim(window->blame, &task, NO_ID);
	add_overflow(window, &whole);
}

bool blame_reader_drain(struct blame_reader *reader, struct snapshot *window)
{
	const struct kw_blame *config = &reader->probes->config.blame;
	size_t count = 0;
	autofree struct kw_pair *pairs = take_pairs(reader->probes, &count);

	task_names_scan(&reader->task_names);
	if (!window->blame)
		window->blame = blame_like(&(struct blame){
			.min_ns = config->min_ns, .throttling_measured = config->quotas });
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && pairs[end].victim == pairs[first].victim)
			end++;
		add_victim(reader, window, pairs + first, end - first);
	}
	add_unpaired(reader, window);
	return count > config->pairs / BUSY_SHARE;
}

static struct row still_waiting(struct row row, uint64_t ns)
{
	row.latency = mem_alloc(1, sizeof(*row.latency));
	row.waiting_ns = ns;
	return row;
}

void blame_reader_add_open_wait(struct blame_reader *reader, struct snapshot *window,
				const struct kw_open_wait *wait)
{
	struct blame *blame = window->blame;
	uint64_t length = window->end_ns - wait->since;
	autofree struct kw_share *shares = NULL;
	size_t count = 0;
	struct row row;

	if (length < blame->min_ns)
		return;
	row = still_waiting(
		task_names_row(&reader->task_names, reader->probes->victims[wait->slot].thread),
		length);
	blame_add_victim(blame, &row, NO_ID)->waiting_cpu = (int)wait->cpu;
	shares = open_wait_split(reader->probes, wait, length, &count);
	for (const struct kw_share *share = shares; share < shares + count; share++) {
		row = still_waiting(blame_reader_culprit(reader, share->owner, &blame->names),
				    share->ns);
		blame_add_culprit(blame, &row);
		window->lost[LOSS_UNSPLIT] += share->owner == KW_OWNER_UNKNOWN;
	}
}

void blame_reader_release(struct blame_reader *reader)
{
	task_names_release(&reader->task_names);
}

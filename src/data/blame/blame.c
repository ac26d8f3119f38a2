#include "data/blame/blame.h"

#include "model/group.h"
#include "util/mem.h"

struct blame *blame_like(const struct blame *model)
{
	return mem_new(struct blame, .min_ns = model->min_ns,
		       .throttling_measured = model->throttling_measured);
}

static void victim_release(struct victim *victim)
{
	row_release(&victim->row);
	array_for_each(culprit, victim->culprits, victim->nr_culprits)
		row_release(culprit);
	free(victim->culprits);
}

void blame_free(struct blame *blame)
{
	if (!blame)
		return;
	array_for_each(victim, blame->victims, blame->nr_victims)
		victim_release(victim);
	free(blame->victims);
	names_free(&blame->names);
	free(blame);
}

static struct row adopt(struct blame *blame, struct row row)
{
	row.order = blame->next_order++;
	row_pool_strings(&row, &blame->names);
	blame->nr_rows++;
	return row;
}

struct victim *blame_add_victim(struct blame *blame, const struct row *task, int worst_cpu)
{
	struct victim *victim = array_push(blame->victims, blame->nr_victims);

	*victim = (struct victim){ .row = adopt(blame, *task),
				   .worst_cpu = worst_cpu,
				   .waiting_cpu = NO_ID };
	return victim;
}

void blame_add_culprit(struct blame *blame, const struct row *culprit)
{
	blame_add_culprit_of(blame, &blame->victims[blame->nr_victims - 1], culprit);
}

void blame_add_culprit_of(struct blame *blame, struct victim *victim, const struct row *culprit)
{
	*array_push(victim->culprits, victim->nr_culprits) = adopt(blame, *culprit);
}

static int compare_with_victim(const void *task, const void *victim)
{
	return row_compare_keys(task, &((const struct victim *)victim)->row);
}

struct victim *blame_find_victim(const struct blame *blame, const struct row *task)
{
	return blame->nr_victims ? bsearch(task, blame->victims, blame->nr_victims,
					   sizeof(struct victim), compare_with_victim)
				 : NULL;
}

static void forget_worst(struct victim *victim)
{
	array_for_each(culprit, victim->culprits, victim->nr_culprits)
		culprit->in_worst_ns = 0;
}

/* Frees `from`. Only the longer of the two worst waits keeps its breakdown by culprit. */
static void victim_add(struct victim *into, struct victim *from)
{
	if (stats_max_is_greater(from->row.latency, into->row.latency)) {
		forget_worst(into);
		into->worst_cpu = from->worst_cpu;
	} else {
		forget_worst(from);
	}
	if (from->row.waiting_ns &&
	    (!into->row.waiting_ns || into->waiting_cpu != from->waiting_cpu))
		into->waiting_cpu = into->row.waiting_ns ? NO_ID : from->waiting_cpu;
	row_add(&into->row, &from->row);
	array_for_each(culprit, from->culprits, from->nr_culprits)
		*array_push(into->culprits, into->nr_culprits) = *culprit;
	from->nr_culprits = 0;
	victim_release(from);
}

/* Merged culprits may have shared a wait, so their count of waits is capped at the victim's. */
static void victim_coalesce(struct victim *victim)
{
	size_t count = rows_coalesce(victim->culprits, victim->nr_culprits);

	/* The memory budget counts rows, so the room of the merged ones must be freed. */
	if (count < victim->nr_culprits)
		victim->culprits = mem_shrink(victim->culprits, count, sizeof(struct row));
	victim->nr_culprits = count;
	array_for_each(culprit, victim->culprits, victim->nr_culprits) {
		struct stats *stats = culprit->latency;

		stats->count = MIN(stats->count, victim->row.latency->count);
		stats->max_ns = MAX(stats->max_ns, culprit->in_worst_ns);
	}
}

void blame_coalesce(struct blame *blame)
{
	struct victim *victims = blame->victims;
	size_t count = 0;

	_Static_assert(offsetof(struct victim, row) == 0, "victims are sorted as their rows");
	mem_sort(victims, blame->nr_victims, sizeof(*victims), row_compare_keys_then_order);
	array_for_each(victim, victims, blame->nr_victims) {
		if (count && !row_compare_keys(&victims[count - 1].row, &victim->row))
			victim_add(&victims[count - 1], victim);
		else
			victims[count++] = *victim;
	}
	blame->nr_victims = count;
	blame->nr_rows = count;
	blame->nr_closed = 0;
	for (size_t i = 0; i < count; i++) {
		victim_coalesce(&victims[i]);
		blame->nr_rows += victims[i].nr_culprits;
	}
	blame->coalesce_at = NEXT_COALESCE(blame->nr_rows);
}

/* Releases a row that had only an open wait, and then returns false. */
static bool forget_open_wait(struct row *row)
{
	bool only_that = row->waiting_ns && !row->latency->count && !row->latency->total_ns;

	row->waiting_ns = 0;
	if (only_that)
		row_release(row);
	return !only_that;
}

/* A later window has these waits in full. */
static void forget_open_waits(struct blame *blame)
{
	size_t kept = blame->nr_closed;

	for (size_t i = kept; i < blame->nr_victims; i++) {
		struct victim victim = blame->victims[i];
		size_t culprits = victim.nr_culprits;

		victim.nr_culprits = 0;
		array_for_each(culprit, victim.culprits, culprits) {
			if (forget_open_wait(culprit))
				victim.culprits[victim.nr_culprits++] = *culprit;
		}
		blame->nr_rows -= culprits - victim.nr_culprits;
		if (forget_open_wait(&victim.row)) {
			blame->victims[kept++] = victim;
		} else {
			victim_release(&victim);
			blame->nr_rows--;
		}
	}
	blame->nr_victims = blame->nr_closed = kept;
}

void blame_append(struct blame *into, const struct blame *from)
{
	forget_open_waits(into);
	if (!from)
		return;
	if (into->nr_rows >= MAX(into->coalesce_at, NEXT_COALESCE(0))) {
		blame_coalesce(into);
		into->nr_closed = into->nr_victims;
	}
	into->min_ns = MAX(into->min_ns, from->min_ns);
	into->throttling_measured &= from->throttling_measured;
	array_for_each(victim, from->victims, from->nr_victims) {
		struct row copy = row_copy(&victim->row);

		blame_add_victim(into, &copy, victim->worst_cpu)->waiting_cpu = victim->waiting_cpu;
		array_for_each(culprit, victim->culprits, victim->nr_culprits) {
			copy = row_copy(culprit);
			blame_add_culprit(into, &copy);
		}
	}
}

void blame_keep(struct blame *blame, row_predicate keep, const void *context)
{
	size_t kept = 0;

	array_for_each(victim, blame->victims, blame->nr_victims) {
		if (keep(&victim->row, context)) {
			blame->victims[kept++] = *victim;
		} else {
			blame->nr_rows -= 1 + victim->nr_culprits;
			victim_release(victim);
		}
	}
	blame->nr_victims = kept;
	blame->nr_closed = 0;
}

struct row **blame_list_rows(const struct blame *blame)
{
	struct row **list = mem_alloc(blame->nr_rows, sizeof(struct row *)), **end = list;

	array_for_each(victim, blame->victims, blame->nr_victims) {
		*end++ = &victim->row;
		array_for_each(culprit, victim->culprits, victim->nr_culprits)
			*end++ = culprit;
	}
	return list;
}

void blame_sum_culprits(struct blame *blame)
{
	array_for_each(victim, blame->victims, blame->nr_victims)
		victim->nr_culprits = rows_sum_by_name(victim->culprits, victim->nr_culprits);
	blame_coalesce(blame);
}

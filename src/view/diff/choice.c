#include "view/diff/choice.h"

#include "util/mem.h"

/* A change is left out if it is under this part of the largest. */
#define MIN_WEIGHT_DIVISOR 100

struct quota {
	size_t in_all;
	size_t per_table;
};

/* For the rows of all tables together. */
static const struct quota lead_quota = { 6, 2 };
static const struct quota shared_quota = { 14, 8 };

/* What a table shows whatever the others hold. Counts of an event cannot be weighed as times. */
static const struct quota times_quota = { 2, 2 };
static const struct quota percentiles_quota = { 1, 1 };
static const struct quota counts_quota = { 8, 8 };

static int heaviest_first(const void *left, const void *right)
{
	const struct chosen *a = left, *b = right;

	return COMPARE(b->change->weight, a->change->weight) ?: COMPARE(a->table, b->table) ?: COMPARE(a->change, b->change);
}

static int largest_first(const void *left, const void *right)
{
	const struct chosen *a = left, *b = right;

	return COMPARE(change_size(b->change), change_size(a->change)) ?: heaviest_first(a, b);
}

static void add_candidates(struct choice *candidates, const struct changes *table,
			   bool with_indirect)
{
	array_for_each(change, table->at, table->count) {
		if (change->weight && (with_indirect || !change->is_indirect))
			*array_push(candidates->rows, candidates->count) =
				(struct chosen){ table, change };
	}
}

static size_t count_of_table(const struct choice *choice, const struct changes *table)
{
	size_t count = 0;

	array_for_each(row, choice->rows, choice->count)
		count += row->table == table;
	return count;
}

/* Adds the heaviest candidates to the choice, and frees them all. */
static void take(struct choice *choice, struct choice candidates, struct quota quota)
{
	size_t end = choice->count + quota.in_all;

	mem_sort(candidates.rows, candidates.count, sizeof(*candidates.rows), heaviest_first);
	array_for_each(row, candidates.rows, candidates.count) {
		if (choice->count < end && count_of_table(choice, row->table) < quota.per_table &&
		    !choice_has(choice, row->change) &&
		    row->change->weight >= candidates.rows->change->weight / MIN_WEIGHT_DIVISOR)
			*array_push(choice->rows, choice->count) = *row;
	}
	free(candidates.rows);
}

struct choice choice_of_lead(const struct diff *diff)
{
	struct choice candidates = { 0 }, lead = { 0 };

	array_for_each(table, diff->tables, diff->nr_tables) {
		if (diff->nr_tables > 1 && table->is_time && table->kind->label)
			add_candidates(&candidates, table, false);
	}
	take(&lead, candidates, lead_quota);
	mem_sort(lead.rows, lead.count, sizeof(*lead.rows), largest_first);
	return lead;
}

struct choice choice_of_rows(const struct diff *diff)
{
	struct choice times = { 0 }, choice = { 0 };

	array_for_each(table, diff->tables, diff->nr_tables) {
		if (table->is_time)
			add_candidates(&times, table, false);
	}
	take(&choice, times, shared_quota);
	array_for_each(table, diff->tables, diff->nr_tables) {
		struct choice own = { 0 };

		add_candidates(&own, table, true);
		take(&choice, own,
		     !table->is_time	     ? counts_quota
		     : table->kind->permille ? percentiles_quota
					     : times_quota);
	}
	return choice;
}

bool choice_has(const struct choice *choice, const struct change *change)
{
	array_for_each(row, choice->rows, choice->count) {
		if (row->change == change)
			return true;
	}
	return false;
}

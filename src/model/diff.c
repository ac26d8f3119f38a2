#include "model/diff.h"

#include "model/section.h"
#include "util/mem.h"
#include "util/text.h"

#include <math.h>

static const struct change_kind waits = { "latency", 45, "Waiting to run", "CLASS      NAME",
					  .label = "waiting" };
static const struct change_kind median = { "latency_p50", 50, "Median wait", "CLASS      NAME",
					   .permille = 500 };
static const struct change_kind tail = { "latency_p99", 60, "99th percentile of waits",
					 "CLASS      NAME", .permille = 990 };

int64_t change_delta(const struct change *change)
{
	return (int64_t)(change->values[SIDE_AFTER] - change->values[SIDE_BEFORE]);
}

const char *change_status(const struct change *change)
{
	if (change->present[SIDE_BEFORE] == change->present[SIDE_AFTER])
		return NULL;
	return change->present[SIDE_AFTER] ? "appeared" : "vanished";
}

void change_add(struct change *into, const struct change *from)
{
	into->waits += from->waits;
	for (enum side side = 0; side < SIDES; side++) {
		into->values[side] += from->values[side];
		into->present[side] |= from->present[side];
	}
}

struct changes *diff_table(struct diff *diff, const struct change_kind *kind)
{
	struct changes *table = diff->tables;

	while (table->kind && table->kind != kind)
		table++;
	if (!table->kind)
		diff->tables[diff->nr_tables++] = (struct changes){ kind, .is_time = true };
	return table;
}

void diff_add(struct changes *table, enum side side, struct change keys, uint64_t value)
{
	keys.name = keys.name ?: ROW_UNKNOWN;
	keys.values[side] = value;
	keys.present[side] = true;
	*array_push(table->at, table->count) = keys;
}

static void add_percentile(struct changes *table, enum side side, const struct row *row)
{
	struct change keys = change_of_row(row);

	keys.waits = row->latency->count;
	diff_add(table, side, keys, stats_percentile(row->latency, table->kind->permille));
}

void diff_add_latencies(struct diff *diff, enum side side, const struct rows *rows)
{
	unsigned int classes = diff->sides[SIDE_BEFORE]->measured.latency &
			       diff->sides[SIDE_AFTER]->measured.latency;
	struct changes *totals, *medians, *tails;

	if (!classes)
		return;
	totals = diff_table(diff, &waits);
	medians = diff_table(diff, &median);
	tails = diff_table(diff, &tail);
	for_each_row(row, rows) {
		if (!(classes & CLASS_BIT(row->class)))
			continue;
		if (row_wait_ns(row))
			diff_add(totals, side, change_of_row(row), row_wait_ns(row));
		if (row->latency && stats_hist_is_whole(row->latency)) {
			add_percentile(medians, side, row);
			add_percentile(tails, side, row);
		}
	}
}

unsigned int diff_runtime_classes(const struct diff *diff)
{
	return diff->sides[SIDE_BEFORE]->measured.runtime &
	       diff->sides[SIDE_AFTER]->measured.runtime;
}

bool diff_lacks_self(const struct diff *diff)
{
	return measured_is_missing(&diff->sides[SIDE_BEFORE]->measured, MISSING_SWITCHES) ||
	       measured_is_missing(&diff->sides[SIDE_AFTER]->measured, MISSING_SWITCHES);
}

double diff_length_ratio(const struct diff *diff)
{
	return (double)snapshot_length(diff->sides[SIDE_AFTER]) /
	       (double)MAX(snapshot_length(diff->sides[SIDE_BEFORE]), 1);
}

static int compare_keys(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return text_compare(a->class, b->class) ?: text_compare(a->name, b->name) ?: text_compare(a->of, b->of);
}

uint64_t change_size(const struct change *change)
{
	const uint64_t *values = change->values;

	return MAX(values[SIDE_BEFORE], values[SIDE_AFTER]) -
	       MIN(values[SIDE_BEFORE], values[SIDE_AFTER]);
}

/* A percentile that only one side has did not change by its own size, so such rows come last. */
static int largest_first(const void *left, const void *right, void *table)
{
	const struct change *a = left, *b = right;
	bool is_percentile = ((struct changes *)table)->kind->permille;
	int order = is_percentile ? COMPARE(!change_status(b), !change_status(a)) : 0;

	order = order ?: COMPARE(change_size(b), change_size(a));
	return order ?: COMPARE(change_delta(b), change_delta(a)) ?: compare_keys(a, b);
}

static void coalesce(struct changes *table)
{
	size_t kept = 0;

	mem_sort(table->at, table->count, sizeof(*table->at), compare_keys);
	for (size_t i = 0; i < table->count; i++) {
		if (kept && !compare_keys(&table->at[kept - 1], &table->at[i]))
			change_add(&table->at[kept - 1], &table->at[i]);
		else
			table->at[kept++] = table->at[i];
	}
	table->count = kept;
}

/*
 * A percentile's change counts once for each wait above it. What grows with the window counts only
 * as far as its rate changed too.
 */
static uint64_t weight_of(const struct diff *diff, const struct change_kind *kind,
			  const struct change *change)
{
	double size = (double)change_size(change), steady;

	if (change->is_idle || (kind->permille && change_status(change)))
		return 0;
	if (kind->permille)
		size *= MAX((double)change->waits / SIDES * (1000 - kind->permille) / 1000, 1);
	if (change->grows_with_window && !diff->scaled) {
		steady = (double)change->values[SIDE_BEFORE] * diff_length_ratio(diff);
		size = MIN(size, fabs((double)change->values[SIDE_AFTER] - steady));
	}
	return (uint64_t)MIN(size, (double)INT64_MAX);
}

static void scale_and_sort(struct changes *table, double scale)
{
	for (size_t i = 0; !table->kind->permille && i < table->count; i++) {
		struct change *change = &table->at[i];

		change->values[SIDE_BEFORE] =
			MIN((long double)change->values[SIDE_BEFORE] * scale + 0.5L, INT64_MAX);
		if (!change->is_idle)
			change_add(&table->total, change);
	}
	if (table->count)
		qsort_r(table->at, table->count, sizeof(*table->at), largest_first, table);
}

DEFINE_ORDER(by_rank, struct changes, kind->rank)

void diff_build(struct diff *diff)
{
	diff->scale = diff->scaled ? diff_length_ratio(diff) : 1;
	for (enum side side = 0; side < SIDES; side++) {
		snapshot_group(diff->sides[side], BY(NAME));
		diff->sides[side]->lost[LOSS_TASK_IDS] = 0;
	}
	for_each_section(section)
		section_ops[section]->diff(diff);
	qsort(diff->tables, diff->nr_tables, sizeof(*diff->tables), by_rank);
	array_for_each(table, diff->tables, diff->nr_tables) {
		coalesce(table);
		scale_and_sort(table, diff->scale);
		array_for_each(change, table->at, table->count)
			change->weight = weight_of(diff, table->kind, change);
	}
}

void diff_release(struct diff *diff)
{
	array_for_each(table, diff->tables, diff->nr_tables)
		free(table->at);
	for (enum side side = 0; side < SIDES; side++)
		snapshot_free(diff->sides[side]);
}

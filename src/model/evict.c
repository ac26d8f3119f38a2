#include "model/evict.h"

#include "util/mem.h"

/* With its stats and names, and the slack of the array that it is in. */
#define ROW_BYTES 768

enum fold_level {
	FOLD_DETAILS, /* ids, queuers, callers */
	FOLD_ALL,
	FOLD_LEVELS,
};

static size_t rows_bytes(const struct snapshot *snapshot)
{
	return snapshot_all_rows(snapshot) * ROW_BYTES;
}

size_t snapshot_bytes(const struct snapshot *snapshot)
{
	return sizeof(*snapshot) + snapshot->cpus_capacity * sizeof(*snapshot->cpus) +
	       rows_bytes(snapshot) + (snapshot->profile ? profile_bytes(snapshot->profile) : 0);
}

struct row_folding {
	enum fold_level level;
	uint64_t *weights;
	size_t count;
	uint64_t max_weight; /* of a row that is folded */
	uint64_t lost[LOSSES];
	struct names names; /* that blame still uses */
};

static uint64_t row_weight_ns(const struct row *row)
{
	return row->runtime_ns + (row->runtime ? row->runtime->total_ns : 0) + row_wait_ns(row);
}

static void each_blame_row(struct blame *blame, void (*visit)(struct row *, struct row_folding *),
			   struct row_folding *folding)
{
	for (size_t i = 0; blame && i < blame->nr_victims; i++) {
		visit(&blame->victims[i].row, folding);
		for (size_t culprit = 0; culprit < blame->victims[i].nr_culprits; culprit++)
			visit(&blame->victims[i].culprits[culprit], folding);
	}
}

static void weigh_row(struct row *row, struct row_folding *folding)
{
	folding->weights[folding->count++] = row_weight_ns(row);
}

static void fold_row(struct row *row, struct row_folding *folding)
{
	if (row_weight_ns(row) > folding->max_weight || row->overflow)
		return;
	if (folding->level == FOLD_DETAILS) {
		folding->lost[LOSS_TASK_IDS] += row->task.id.start_ns || row->task.id.pid != NO_ID;
		folding->lost[LOSS_FOLDED_ROWS] += row->queuer != NULL;
		row_forget_ids(row);
		row->queuer = NULL;
		row->queuer_class = CLASS_NONE;
	} else if (row->name && row->class <= CLASS_THROTTLED) {
		folding->lost[LOSS_FOLDED_ROWS]++;
		row_make_overflow(row);
	}
}

static void fold_blame_row(struct row *row, struct row_folding *folding)
{
	fold_row(row, folding);
	row_pool_strings(row, &folding->names);
}

static int greatest_first(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

/* Needs more rows than `kept`. */
static void fold_rows_beyond(struct snapshot *snapshot, size_t kept, enum fold_level level)
{
	autofree uint64_t *weights = mem_alloc(snapshot_all_rows(snapshot), sizeof(*weights));
	struct row_folding folding = { .level = level, .weights = weights };

	for (size_t i = 0; i < snapshot->nr_rows; i++)
		weigh_row(&snapshot->rows[i], &folding);
	each_blame_row(snapshot->blame, weigh_row, &folding);
	qsort(weights, folding.count, sizeof(*weights), greatest_first);
	folding.max_weight = weights[kept];
	for (size_t i = 0; i < snapshot->nr_rows; i++)
		fold_row(&snapshot->rows[i], &folding);
	each_blame_row(snapshot->blame, fold_blame_row, &folding);
	if (snapshot->blame) {
		names_free(&snapshot->blame->names);
		snapshot->blame->names = folding.names;
	}
	snapshot_coalesce(snapshot);
	snapshot_prune_names(snapshot);
	for (enum loss loss = 0; loss < LOSSES; loss++)
		snapshot->lost[loss] += folding.lost[loss];
}

static void fold_rows(struct snapshot *snapshot, size_t target_bytes)
{
	for (enum fold_level level = 0; level < FOLD_LEVELS && rows_bytes(snapshot) > target_bytes;
	     level++)
		fold_rows_beyond(snapshot, target_bytes / ROW_BYTES * 2 / 3, level);
	snapshot->rows_capacity = MAX(snapshot->nr_rows, 1);
	snapshot->rows = mem_check(
		reallocarray(snapshot->rows, snapshot->rows_capacity, sizeof(*snapshot->rows)));
}

struct stack_folding {
	enum fold_level level;
	size_t nr_events;
	size_t to_keep; /* stacks come heaviest first */
	uint32_t marker;
	uint32_t frames[2];
	uint64_t samples;
};

static uint64_t samples_of(const struct stack *stack, size_t nr_events)
{
	uint64_t samples = 0;

	for (size_t i = 0; i < nr_events; i++)
		samples += stack->counts[i].samples;
	return samples;
}

static int most_samples_first(const void *left, const void *right, void *nr_events)
{
	return COMPARE(samples_of(*(struct stack *const *)right, *(size_t *)nr_events),
		       samples_of(*(struct stack *const *)left, *(size_t *)nr_events));
}

static bool fold_stack(struct stack *stack, const void *context)
{
	struct stack_folding *folding = (struct stack_folding *)context;
	struct count *counts = stack->counts;

	if (folding->to_keep || (folding->level == FOLD_DETAILS && stack->depth <= 2)) {
		folding->to_keep -= folding->to_keep > 0;
		return true;
	}
	if (stack->frames[stack->depth - 1] != folding->marker)
		folding->samples += samples_of(stack, folding->nr_events);
	folding->frames[0] = stack->frames[0];
	folding->frames[1] = folding->marker;
	if (folding->level == FOLD_ALL) {
		*stack = stack_blank();
		stack->comm = ROW_OVERFLOW;
		stack->counts = counts;
	}
	stack->frames = folding->frames + (folding->level == FOLD_ALL);
	stack->depth = folding->level == FOLD_ALL ? 1 : 2;
	return true;
}

static uint64_t fold_stacks_beyond(struct profile **profile, size_t kept_bytes,
				   enum fold_level level)
{
	struct stack_folding folding = { .level = level,
					 .nr_events = (*profile)->events.count,
					 .marker = profile_add_marker(*profile, ROW_OVERFLOW) };

	profile_order_stacks(*profile, most_samples_first, &folding.nr_events);
	folding.to_keep = profile_stacks_within(*profile, kept_bytes);
	profile_adapt(profile, fold_stack, &folding);
	return folding.samples;
}

static uint64_t fold_stacks(struct profile **profile, size_t target_bytes)
{
	uint64_t samples = 0;

	for (enum fold_level level = 0;
	     level < FOLD_LEVELS && profile_bytes(*profile) > target_bytes; level++)
		samples += fold_stacks_beyond(profile, target_bytes * 2 / 3, level);
	return samples;
}

/* The room that is left pays for the next sort. */
static size_t target_for(size_t max_bytes)
{
	return max_bytes - max_bytes / 4;
}

uint64_t profile_evict(struct profile **profile, size_t max_bytes)
{
	return profile_bytes(*profile) > max_bytes ? fold_stacks(profile, target_for(max_bytes))
						   : 0;
}

/* Rows and stacks each get half, and whatever the others do not need. */
void snapshot_evict(struct snapshot *snapshot, size_t max_bytes)
{
	size_t stack_bytes = snapshot->profile ? profile_bytes(snapshot->profile) : 0;
	size_t target = target_for(max_bytes);

	if (rows_bytes(snapshot) + stack_bytes <= max_bytes)
		return;
	snapshot_coalesce(snapshot);
	fold_rows(snapshot, target - MIN(stack_bytes, target / 2));
	snapshot->bounded_rows = MIN(snapshot->bounded_rows, snapshot->nr_rows);
	if (snapshot->profile)
		snapshot->lost[LOSS_FOLDED_SAMPLES] += fold_stacks(
			&snapshot->profile, target - MIN(rows_bytes(snapshot), target / 2));
}

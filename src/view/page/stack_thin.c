/* Makes a stack table fit a page. */
#include "view/page/document.h"
#include "view/page/stack_table.h"

#define FIRST_MIN_SHARE 1e-6
#define MIN_SHARE_STEP 1.5

/* An earlier fit may have gone further than the table now needs, so the next starts this far back.
 */
#define RESTART_FACTOR 3

/* Lower estimates, in bytes of JSON. */
#define NODE_BYTES 2
#define SAMPLE_BYTES 6

/* The shares of one list's samples. Between lists, both arrays are zero. */
struct thinning {
	struct stack_table *table;
	uint32_t marker; /* the symbol of FRAME_THINNED */
	float *by_node;	 /* of the samples at or under it */
	float *by_leaf;	 /* of the samples that end in that symbol */
};

/*
 * A sample's share is of those with its subset and state. So a thousand idle threads do not crowd
 * out the one that runs, and the two sides of a diff keep the same paths.
 */
static void add_shares(const struct thinning *thinning, const struct flame_samples *list)
{
	const struct flame_node *nodes = thinning->table->nodes;
	double totals[MAX_SUBSETS][STATES] = { 0 };

	array_for_each(sample, list->at, list->count)
		totals[sample->subset][sample->state] += (double)sample->count.period;
	array_for_each(sample, list->at, list->count) {
		float share = (float)((double)sample->count.period /
				      MAX(totals[sample->subset][sample->state], 1));

		thinning->by_leaf[nodes[sample->node].symbol] += share;
		for (uint32_t at = sample->node; at; at = nodes[at].parent)
			thinning->by_node[at] += share;
	}
}

static void clear_shares(const struct thinning *thinning, uint32_t leaf)
{
	const struct flame_node *nodes = thinning->table->nodes;

	thinning->by_leaf[nodes[leaf].symbol] = 0;
	for (uint32_t at = leaf; thinning->by_node[at] > 0; at = nodes[at].parent)
		thinning->by_node[at] = 0;
}

static uint32_t thin_path(const struct thinning *thinning, uint32_t leaf, double min_share)
{
	struct stack_table *table = thinning->table;
	uint32_t symbol = table->nodes[leaf].symbol, at = leaf;

	if (thinning->by_node[leaf] >= min_share)
		return leaf;
	while (at &&
	       (thinning->by_node[at] < min_share || table->nodes[at].symbol == thinning->marker))
		at = table->nodes[at].parent;
	at = stack_table_child(table, at, thinning->marker);
	if (symbol == thinning->marker || thinning->by_leaf[symbol] < min_share)
		return at;
	return stack_table_child(table, at, symbol);
}

static void thin_list(const struct thinning *thinning, struct flame_samples *list, double min_share)
{
	autofree uint32_t *leaves = mem_alloc(list->count, sizeof(*leaves));

	add_shares(thinning, list);
	for (size_t i = 0; i < list->count; i++) {
		leaves[i] = list->at[i].node;
		list->at[i].node = thin_path(thinning, leaves[i], min_share / (1U << list->detail));
	}
	for (size_t i = 0; i < list->count; i++)
		clear_shares(thinning, leaves[i]);
	flame_samples_coalesce(list);
}

static void thin(const struct flame_data *data, double min_share)
{
	struct stack_table *table = data->table;
	uint32_t marker = stack_table_label(table, FRAME_THINNED);
	autofree float *by_node = mem_alloc(table->nr_nodes, sizeof(float));
	autofree float *by_leaf = mem_alloc(table->nr_symbols, sizeof(float));

	pointers_for_each(list, data->lists, data->nr_lists)
		thin_list(&(struct thinning){ table, marker, by_node, by_leaf }, list, min_share);
	flame_data_sweep(data);
	table->min_share = MAX(table->min_share, min_share);
}

size_t flame_data_estimate(const struct flame_data *data)
{
	size_t bytes = data->table->name_bytes + data->table->nr_nodes * NODE_BYTES;

	pointers_for_each(list, data->lists, data->nr_lists)
		bytes += list->count * SAMPLE_BYTES;
	return bytes;
}

void flame_data_fit(const struct flame_data *data, size_t max_bytes)
{
	double min_share = MAX(data->table->min_share / RESTART_FACTOR, FIRST_MIN_SHARE);

	pointers_for_each(list, data->lists, data->nr_lists)
		flame_samples_coalesce(list);
	while (flame_data_estimate(data) > max_bytes ||
	       document_measure(flame_data_write, data) > max_bytes) {
		thin(data, min_share);
		min_share *= MIN_SHARE_STEP;
	}
}

#include "view/page/stack_table.h"

#define MIN_INDEX_SIZE 1024
#define MIN_COALESCE 1024

static uint32_t add_symbol(struct stack_table *table, const char *name, const char *kind,
			   const char *file)
{
	autofree char *key =
		mem_format("%s%c%s %s", name, '\0', kind, table->merges_files ? "" : file);
	size_t length = strlen(name) + 1, size = length + strlen(key + length);
	struct flame_symbol *symbol = hash_get(table->by_key, name, key, size);

	if (!symbol->origin) {
		symbol->origin = mem_format("%s %s", kind, file);
		symbol->index = table->nr_symbols;
		*array_push(table->symbols, table->nr_symbols) = symbol;
		table->name_bytes += length;
	}
	return symbol->index;
}

static uint32_t add_frame(struct stack_table *table, const struct frame *frame)
{
	autofree char *label = frame_label(frame, false);
	const char *native = frame->kind == FRAME_KERNEL ? "kernel" : "user";

	if (!frame->object && !frame->runtime && frame->kind != FRAME_KERNEL)
		return stack_table_label(table, label);
	return add_symbol(table, label, frame->runtime ?: native, frame->object ?: "");
}

uint32_t stack_table_label(struct stack_table *table, const char *name)
{
	return add_symbol(table, name, "other", "");
}

/* Returns the index entry of the node, or the empty entry where it belongs. */
static uint32_t *find_node(const struct stack_table *table, struct flame_node key)
{
	for (size_t at = hash_bytes(&key, sizeof(key));; at++) {
		uint32_t *entry = &table->index[at & (table->index_size - 1)];
		const struct flame_node *node = &table->nodes[*entry];

		if (!*entry || (node->parent == key.parent && node->symbol == key.symbol))
			return entry;
	}
}

static void build_index(struct stack_table *table)
{
	free(table->index);
	for (table->index_size = MIN_INDEX_SIZE; table->index_size < 3 * table->nr_nodes;)
		table->index_size *= 2;
	table->index = mem_alloc(table->index_size, sizeof(*table->index));
	for (uint32_t node = 1; node < table->nr_nodes; node++)
		*find_node(table, table->nodes[node]) = node;
}

uint32_t stack_table_child(struct stack_table *table, uint32_t parent, uint32_t symbol)
{
	struct flame_node key = { parent, symbol };
	uint32_t *entry;

	if (!table->nr_nodes)
		*array_push(table->nodes, table->nr_nodes) = (struct flame_node){ 0 };
	if (2 * table->nr_nodes > table->index_size)
		build_index(table);
	entry = find_node(table, key);
	if (!*entry) {
		*entry = table->nr_nodes;
		*array_push(table->nodes, table->nr_nodes) = key;
	}
	return *entry;
}

static void symbol_free(struct flame_symbol *symbol)
{
	free(symbol->origin);
	free(symbol);
}

void stack_table_release(struct stack_table *table)
{
	hash_free(table->by_key, symbol_free);
	free(table->symbols);
	free(table->nodes);
	free(table->index);
}

struct stack_adder stack_adder_new(struct stack_table *table, const struct profile *profile)
{
	return (struct stack_adder){ table, profile,
				     mem_alloc(profile->nr_frames, sizeof(uint32_t)) };
}

void stack_adder_release(struct stack_adder *adder)
{
	free(adder->symbols);
}

uint32_t stack_adder_add(struct stack_adder *adder, uint32_t parent, const struct stack *stack)
{
	struct stack_table *table = adder->table;
	uint32_t node = stack_table_child(table, parent, stack_table_label(table, stack->comm));

	for (size_t i = stack->depth; i--;) {
		uint32_t *symbol = &adder->symbols[stack->frames[i]];

		*symbol = *symbol ?: 1 + add_frame(table, stack_frame(adder->profile, stack, i));
		node = stack_table_child(table, node, *symbol - 1);
	}
	return node;
}

static int compare_samples(const void *left, const void *right)
{
	const struct flame_sample *a = left, *b = right;
	int order = COMPARE(a->node, b->node) ?: COMPARE(a->subset, b->subset);

	return order ?: COMPARE(a->state, b->state) ?: COMPARE(a->class, b->class);
}

void flame_samples_coalesce(struct flame_samples *list)
{
	size_t kept = 0;

	mem_sort(list->at, list->count, sizeof(*list->at), compare_samples);
	array_for_each(sample, list->at, list->count) {
		if (kept && !compare_samples(&list->at[kept - 1], sample))
			counts_add(&list->at[kept - 1].count, &sample->count, 1);
		else
			list->at[kept++] = *sample;
	}
	list->nr_coalesced = list->count = kept;
	if (kept)
		list->at = mem_shrink(list->at, kept, sizeof(*list->at));
}

void flame_samples_add(struct flame_samples *list, struct flame_sample sample)
{
	if (list->count > 2 * list->nr_coalesced + MIN_COALESCE)
		flame_samples_coalesce(list);
	*array_push(list->at, list->count) = sample;
}

static void sweep_symbols(struct stack_table *table)
{
	autofree uint32_t *moved = mem_alloc(table->nr_symbols, sizeof(*moved));
	size_t kept = 0;

	for (size_t node = 1; node < table->nr_nodes; node++)
		moved[table->nodes[node].symbol] = true;
	for (size_t i = 0; i < table->nr_symbols; i++) {
		struct flame_symbol *symbol = table->symbols[i];

		if (moved[i]) {
			moved[i] = symbol->index = kept;
			table->symbols[kept++] = symbol;
		} else {
			table->name_bytes -= strlen(symbol->name) + 1;
			/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is hashed */
			hash_delete(table->by_key, symbol, symbol_free);
		}
	}
	table->nr_symbols = kept;
	for (size_t node = 1; node < table->nr_nodes; node++)
		table->nodes[node].symbol = moved[table->nodes[node].symbol];
}

void flame_data_sweep(const struct flame_data *data)
{
	struct stack_table *table = data->table;
	autofree uint32_t *moved = mem_alloc(table->nr_nodes, sizeof(*moved));
	size_t kept = 1;

	pointers_for_each(list, data->lists, data->nr_lists) {
		array_for_each(sample, list->at, list->count) {
			for (uint32_t at = sample->node; at && !moved[at];
			     at = table->nodes[at].parent)
				moved[at] = true;
		}
	}
	for (size_t at = 1; at < table->nr_nodes; at++) {
		struct flame_node node = table->nodes[at];

		if (!moved[at])
			continue;
		moved[at] = kept;
		table->nodes[kept++] = (struct flame_node){ moved[node.parent], node.symbol };
	}
	table->nr_nodes = MIN(kept, table->nr_nodes);
	pointers_for_each(list, data->lists, data->nr_lists) {
		array_for_each(sample, list->at, list->count)
			sample->node = moved[sample->node];
	}
	sweep_symbols(table);
	build_index(table);
}

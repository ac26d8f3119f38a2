#include "symbols/symtab.h"

#include "util/mem.h"

#include <string.h>

/* How many symbols below an address to check, since aliases and labels overlap. */
#define LOOK_BACK 64

void symtab_add(struct symtab *table, struct symbol symbol, const char *name, size_t length)
{
	symbol.name_at = table->text_size;
	table->text_size += length + 1;
	table->text = mem_grow(table->text, table->text_size, 1);
	*(char *)mempcpy(table->text + symbol.name_at, name, length) = '\0';
	*array_push(table->symbols, table->count) = symbol;
}

static int compare_starts(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(b->name_at, a->name_at);
}

void symtab_sort(struct symtab *table)
{
	mem_sort(table->symbols, table->count, sizeof(*table->symbols), compare_starts);
}

const struct symbol *symtab_lookup(const struct symtab *table, uint64_t address)
{
	const struct symbol *best = NULL;
	size_t after = 0;

	for (size_t end = table->count; after < end;) {
		size_t middle = (after + end) / 2;

		if (table->symbols[middle].start <= address)
			after = middle + 1;
		else
			end = middle;
	}
	for (size_t back = 1; back <= MIN(after, LOOK_BACK); back++) {
		const struct symbol *symbol = &table->symbols[after - back];

		if (address - symbol->start < symbol->size && (!best || symbol->rank > best->rank))
			best = symbol;
	}
	return best;
}

const char *symtab_find(const struct symtab *table, uint64_t address)
{
	const struct symbol *symbol = symtab_lookup(table, address);

	return symbol ? table->text + symbol->name_at : NULL;
}

void symtab_release(struct symtab *table)
{
	free(table->symbols);
	free(table->text);
	*table = (struct symtab){ 0 };
}

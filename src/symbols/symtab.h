/* A table from addresses to function names. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct symbol {
	uint64_t start;
	uint32_t size;
	uint32_t rank; /* where symbols overlap, the highest rank wins */
	size_t name_at;
};

struct symtab {
	struct symbol *symbols;
	size_t count;
	char *text;
	size_t text_size;
};

/* Copies `length` bytes of the name. */
void symtab_add(struct symtab *table, struct symbol symbol, const char *name, size_t length);

/* Call this after adding symbols, and before a lookup. */
void symtab_sort(struct symtab *table);

/* Returns NULL if no symbol covers the address, since the nearest one would be a guess. */
const struct symbol *symtab_lookup(const struct symtab *table, uint64_t address);

/* Like symtab_lookup(), but returns the name. */
const char *symtab_find(const struct symtab *table, uint64_t address);

void symtab_release(struct symtab *table);

/* A table from addresses to the names of the functions that hold them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct symbol {
	uint64_t start;
	uint32_t size;
	uint32_t rank; /* of those that hold an address, the highest names it */
	size_t name_at;
};

struct symtab {
	struct symbol *symbols;
	size_t count;
	size_t capacity;
	char *text;
	size_t text_size;
	size_t text_capacity;
};

/* Copies `length` bytes of the name. */
void symtab_add(struct symtab *table, struct symbol symbol, const char *name, size_t length);

/* Between adding and finding. */
void symtab_sort(struct symtab *table);

/* NULL if no symbol holds the address: the nearest one would be a guess. */
const struct symbol *symtab_lookup(const struct symtab *table, uint64_t address);

/* The name of that. */
const char *symtab_find(const struct symtab *table, uint64_t address);

void symtab_release(struct symtab *table);

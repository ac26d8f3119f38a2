/*
 * Reads the pclntab of Go 1.18 and later, which the runtime needs and stripping therefore keeps. It
 * has a record for each function, which points to tables from addresses to values, such as the
 * stack's depth or the line.
 */
#pragma once

#include "symbols/image.h"

/* All of it points into the image. */
struct go_table {
	const struct image *image;
	uint64_t count; /* of functions */
	struct go_location at;
	uint8_t quantum; /* the unit of addresses in the tables of values */
	bool is_go_1_18; /* or 1.19, whose records differ from later ones */
	struct bytes names, units, files, values, functions;
};

enum go_flag {
	GO_TOP_FRAME = 1,
	GO_WRITES_SP = 2, /* in a way that its table of depths does not show */
	GO_ASSEMBLY = 4,
};

struct go_function {
	uint64_t entry; /* an address */
	uint64_t end;	/* where the next one starts */
	uint32_t name;
	uint32_t depths, files, lines; /* tables of values */
	uint32_t unit;
	uint8_t flags;
	struct bytes more_values; /* the runtime's pcdata */
	struct bytes data;	  /* its funcdata */
};

/* A cursor over a table of values. The value holds from `start` up to `end`. */
struct go_values {
	uint64_t start;
	uint64_t end;
	int32_t value;
	struct bytes rest;
	uint64_t limit;
	uint8_t quantum;
};

/* Returns false if the image is not of a Go program. `known` is from an earlier call, or zeroed. */
bool go_table_open(struct go_table *table, const struct image *image, struct go_location known);

/* Functions are in order of address. Both return false for a damaged record. */
bool go_function_read(const struct go_table *table, uint64_t index, struct go_function *function);
bool go_function_find(const struct go_table *table, uint64_t address, struct go_function *function);

/* Returns "" for a bad offset. */
const char *go_name(const struct go_table *table, uint32_t offset);

struct go_values go_values_of(const struct go_table *table, const struct go_function *function,
			      uint32_t offset);
bool go_values_next(struct go_values *values);

/* Returns -1 if the table has no value at the address. */
int32_t go_value_at(const struct go_table *table, const struct go_function *function,
		    uint32_t offset, uint64_t address);

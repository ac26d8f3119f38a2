/* Drains a table whose entries the kernel side marks in a bitmap, without reading the free ones. */
#pragma once

#include <linux/types.h>
#include <stddef.h>

struct used_entries {
	void *table;
	__u64 *bits;
	size_t entry_size;
	size_t capacity; /* of one generation */
};

/* Moves a generation's entries to the end of an array of `*count`, and returns that array. */
void *used_entries_take(const struct used_entries *used, unsigned int generation, void *array,
			size_t *count);

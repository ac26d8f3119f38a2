/* Sets of CPU numbers or task ids, written as lists like "0,2-5". */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct id_range {
	int first;
	int last;
};

struct ids {
	struct id_range *ranges;
	size_t count;
};

#define ids_for_each(id, ids)                                                                      \
	for (const struct id_range *range_ = (ids)->ranges;                                        \
	     (ids)->count && range_ < (ids)->ranges + (ids)->count; range_++)                      \
		for (int(id) = range_->first; (id) <= range_->last; (id)++)

#define scoped_ids __attribute__((cleanup(ids_free))) struct ids

/* Adds a list, separated by commas or spaces, to the set. Returns 0 or -EINVAL. */
int ids_parse(struct ids *ids, const char *text);
bool ids_have(const struct ids *ids, int id);

/* An id that was given twice counts twice. */
size_t ids_size(const struct ids *ids);

/* Like ids_have(), but an empty set allows every id. */
bool ids_allow(const struct ids *ids, int id);

/* To be freed. */
char *ids_text(const struct ids *ids);
void ids_free(struct ids *ids);

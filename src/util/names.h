/* Interns strings, so that rows can share their names and need not free them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct names {
	struct name_entry *entries;
	size_t long_bytes; /* in strings such as command lines, which no estimate for a row covers
			    */
};

/* Returns the pool's copy, which lasts as long as the pool. NULL gives NULL. */
const char *names_add(struct names *pool, const char *text);
bool names_has(const struct names *pool, const char *text);
void names_free(struct names *pool);

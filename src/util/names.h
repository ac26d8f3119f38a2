/* Interns strings, so that rows can share their names and need not free them. */
#pragma once

#include <stdbool.h>

struct names {
	struct name_entry *entries;
};

/* Returns the pool's copy, which lasts as long as the pool. NULL gives NULL. */
const char *names_add(struct names *pool, const char *text);
bool names_has(const struct names *pool, const char *text);
void names_free(struct names *pool);

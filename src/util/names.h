/* A pool that holds each distinct string once, so that rows can share names and own none. */
#pragma once

struct name_entry;

struct names {
	struct name_entry *entries;
};

/* The result lasts as long as the pool. NULL gives NULL. */
const char *names_add(struct names *pool, const char *text);
void names_free(struct names *pool);

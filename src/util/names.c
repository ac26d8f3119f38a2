#include "util/names.h"

#include "util/hash.h"

struct name_entry {
	UT_hash_handle hh;
	char text[];
};

const char *names_add(struct names *pool, const char *text)
{
	return text ? hash_get_str(pool->entries, text, text)->text : NULL;
}

bool names_has(const struct names *pool, const char *text)
{
	return hash_find_str(pool->entries, text);
}

void names_free(struct names *pool)
{
	hash_free(pool->entries, free);
}

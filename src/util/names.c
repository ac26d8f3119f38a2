#include "util/names.h"

#include "util/hash.h"

#define LONG_NAME 128

struct name_entry {
	UT_hash_handle hh;
	char text[];
};

const char *names_add(struct names *pool, const char *text)
{
	size_t length = text ? strlen(text) : 0;

	if (length > LONG_NAME && !names_has(pool, text))
		pool->long_bytes += length;
	return text ? hash_get(pool->entries, text, text, length)->text : NULL;
}

bool names_has(const struct names *pool, const char *text)
{
	return hash_find_str(pool->entries, text);
}

void names_free(struct names *pool)
{
	hash_free(pool->entries, free);
	pool->long_bytes = 0;
}
